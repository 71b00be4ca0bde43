#include "formats/filter/query_parser.h"

#include "base/text.h"

#include <string.h>

enum {
    MAX_DEPTH = 100,
    CONTEXT_CHARACTERS = 36,
};

bool query_take(QueryParser *parser, const char *symbol)
{
    size_t length = strlen(symbol);
    if (strncmp(parser->at, symbol, length) != 0)
        return false;
    parser->at += length;
    return true;
}

void query_skip_blanks(QueryParser *parser)
{
    while (g_unichar_isspace(g_utf8_get_char(parser->at)))
        parser->at = g_utf8_next_char(parser->at);
}

static void append_span(GString *out, const char *start, const char *end)
{
    g_autofree char *span = g_strndup(start, end - start);
    text_append_printable(out, span, TEXT_LINE);
}

static int columns(const char *text)
{
    int width = 0;
    for (; *text != '\0'; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

/* Two lines: the text around `at`, and a caret under it. */
static char *pointer_at(const char *text, const char *at)
{
    const char *start = at;
    const char *end = at;
    for (int i = 0; i < CONTEXT_CHARACTERS; i++) {
        start = start == text ? start : g_utf8_prev_char(start);
        end = *end == '\0' ? end : g_utf8_next_char(end);
    }
    GString *out = g_string_new(start == text ? "  " : "  ...");
    append_span(out, start, at);
    int indent = columns(out->str);
    append_span(out, at, end);
    g_string_append_printf(out, "%s\n%*s^", *end == '\0' ? "" : "...", indent, "");
    return g_string_free(out, false);
}

void *query_fail(QueryParser *parser, const char *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(problem, TEXT_LINE);
    g_autofree char *pointer = pointer_at(parser->query->text, at);
    return fail_null(parser->error, EXIT_USAGE, "at character %ld: %s\n%s",
                     g_utf8_pointer_to_offset(parser->query->text, at) + 1, printable, pointer);
}

void *query_expected(QueryParser *parser, const char *what)
{
    return query_fail(parser, parser->at, "expected %s; %s", what, parser->advice);
}

QueryNode *query_complete(QueryParser *parser, QueryNode *node, bool negated, const char *start)
{
    if (negated) {
        QueryNode *negation = query_add_group(parser->query, QUERY_NOT);
        query_add_operand(negation, node);
        node = negation;
    }
    node->start = start;
    node->end = parser->at;
    return node;
}

static bool take_operator(QueryParser *parser, const QuerySyntax *syntax, QueryKind kind)
{
    if (syntax->skips_blanks)
        query_skip_blanks(parser);
    return syntax->take_operator(parser, kind);
}

static QueryNode *parse_operand(QueryParser *parser, const QuerySyntax *syntax);

static QueryNode *parse_negated(QueryParser *parser, const QuerySyntax *syntax, const char *start)
{
    QueryNode *operand = parse_operand(parser, syntax);
    return operand == NULL ? NULL : query_complete(parser, operand, true, start);
}

static QueryNode *parse_parenthesised(QueryParser *parser, const QuerySyntax *syntax)
{
    QueryNode *inner = query_parse_expression(parser, syntax);
    if (inner != NULL && !query_take(parser, ")"))
        return query_expected(parser, "&, | or a closing parenthesis");
    return inner;
}

static QueryNode *parse_operand(QueryParser *parser, const QuerySyntax *syntax)
{
    const char *start = parser->at;
    if (parser->depth > MAX_DEPTH)
        return query_fail(parser, start, "nested more than %d levels deep", MAX_DEPTH);
    parser->depth++;
    QueryNode *node;
    if (take_operator(parser, syntax, QUERY_NOT))
        node = parse_negated(parser, syntax, start);
    else if (query_take(parser, "("))
        node = parse_parenthesised(parser, syntax);
    else
        node = syntax->term(parser);
    parser->depth--;
    return node;
}

/* An ANY is a list of ALLs, and an ALL a list of operands. A list of one is that one. */
static QueryNode *parse_list(QueryParser *parser, const QuerySyntax *syntax, QueryKind kind)
{
    const char *start = parser->at;
    QueryNode *list = NULL;
    while (true) {
        QueryNode *item = kind == QUERY_ANY ? parse_list(parser, syntax, QUERY_ALL)
                                            : parse_operand(parser, syntax);
        if (item == NULL)
            return NULL;
        bool continues = take_operator(parser, syntax, kind);
        if (list == NULL && !continues)
            return item;
        if (list == NULL)
            list = query_add_group(parser->query, kind);
        query_add_operand(list, item);
        if (!continues)
            return query_complete(parser, list, false, start);
    }
}

QueryNode *query_parse_expression(QueryParser *parser, const QuerySyntax *syntax)
{
    return parse_list(parser, syntax, QUERY_ANY);
}

Query *query_parse(const QueryLanguage *language, const QuerySyntax *syntax, const char *advice,
                   const char *text, GError **error)
{
    g_autoptr(Query) query = query_new(language, text);
    QueryParser parser = {.query = query, .at = query->text, .advice = advice, .error = error};
    const char *invalid;
    if (!g_utf8_validate(text, -1, &invalid))
        return fail_null(error, EXIT_USAGE, "at byte %td: the text is not UTF-8",
                         invalid - text + 1);
    QueryNode *root = syntax->take_operator != NULL ? query_parse_expression(&parser, syntax)
                                                    : syntax->term(&parser);
    if (root == NULL)
        return NULL;
    if (*parser.at != '\0')
        return query_expected(&parser, "&, | or the end");
    query_finish(query, root);
    return g_steal_pointer(&query);
}
