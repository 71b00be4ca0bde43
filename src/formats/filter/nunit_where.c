#include "formats/filter/nunit_where.h"

#include "base/collections.h"
#include "formats/filter/query_parser.h"
#include "formats/names.h"

#include <string.h>

#define ADVICE "put quotes around a value that holds a blank or any of ( ) & | = !"

static void add_suite(const char *full_name, const char *name, void *facts)
{
    query_facts_add(facts, "test", full_name, QUERY_FACT_SHARED);
    query_facts_add(facts, "name", name, QUERY_FACT_SHARED);
}

static void describe(QueryFacts *facts, const Test *test)
{
    g_autofree char *space = name_namespace(test);
    query_facts_add(facts, "test", test->qualified_name, QUERY_FACT_OWN_NAME);
    query_facts_add(facts, "name", test->display_name, QUERY_FACT_OWN_NAME);
    name_visit_nunit_suites(test, add_suite, facts);
    query_facts_add(facts, "method", test->method, QUERY_FACT_SHARED);
    query_facts_add(facts, "class", test->class_name, QUERY_FACT_SHARED);
    query_facts_add(facts, "namespace", space, QUERY_FACT_SHARED);
    for (EACH_AT(const Trait, trait, test->traits))
        query_facts_add(facts, trait->name, trait->value, QUERY_FACT_SHARED);
}

static bool ends_word(const char *at)
{
    return strchr("=!()&|", *at) != NULL || g_unichar_isspace(g_utf8_get_char(at));
}

static char *parse_word(QueryParser *parser, const char *what)
{
    const char *start = parser->at;
    while (!ends_word(parser->at))
        parser->at = g_utf8_next_char(parser->at);
    return parser->at == start ? query_expected(parser, what)
                               : g_strndup(start, parser->at - start);
}

/* A word, or text between quotes or slashes, in which a backslash keeps the next character. */
static char *parse_value(QueryParser *parser)
{
    const char *start = parser->at;
    if (*start != '"' && *start != '\'' && *start != '/')
        return parse_word(parser, "a value");
    g_autoptr(GString) value = g_string_new(NULL);
    for (parser->at++; *parser->at != *start; parser->at++) {
        query_take(parser, "\\");
        if (*parser->at == '\0')
            return query_fail(parser, start, "the value lacks its closing %c", *start);
        g_string_append_c(value, *parser->at);
    }
    parser->at++;
    return g_strdup(value->str);
}

static bool compile(QueryParser *parser, QueryNode *term, const char *at)
{
    g_autoptr(GError) problem = NULL;
    term->regex = g_regex_new(term->wanted.value, 0, 0, &problem);
    return term->regex != NULL || query_fail(parser, at, "%s", problem->message);
}

static QueryNode *parse_term(QueryParser *parser)
{
    const char *start = parser->at;
    g_autofree char *property = parse_word(parser, "a term such as cat == Fast");
    if (property == NULL)
        return NULL;
    if (strcmp(property, "id") == 0)
        return query_fail(parser, start, "NUnit's ids differ between processes; use test == NAME");
    query_skip_blanks(parser);
    bool negated = *parser->at == '!';
    bool is_regex = query_take(parser, "=~") || query_take(parser, "!~");
    if (!is_regex && !query_take(parser, "==") && !query_take(parser, "!=") &&
        !query_take(parser, "="))
        return query_expected(parser, "==, !=, =~ or !~");
    query_skip_blanks(parser);
    const char *value_at = parser->at;
    g_autofree char *value = parse_value(parser);
    if (value == NULL)
        return NULL;
    QueryNode *term = query_add_term(parser->query, is_regex ? QUERY_REGEX : QUERY_EQUALS,
                                     strcmp(property, "cat") == 0 ? "Category" : property, value);
    if (is_regex && !compile(parser, term, value_at))
        return NULL;
    return query_complete(parser, term, negated, start);
}

static bool take_keyword(QueryParser *parser, const char *keyword)
{
    size_t length = strlen(keyword);
    if (g_ascii_strncasecmp(parser->at, keyword, length) != 0 || !ends_word(parser->at + length))
        return false;
    parser->at += length;
    return true;
}

static bool take_operator(QueryParser *parser, QueryKind kind)
{
    if (kind == QUERY_ANY)
        return query_take(parser, "||") || query_take(parser, "|") || take_keyword(parser, "or");
    if (kind == QUERY_ALL)
        return query_take(parser, "&&") || query_take(parser, "&") || take_keyword(parser, "and");
    return query_take(parser, "!") || take_keyword(parser, "not");
}

Query *nunit_where_parse(const char *text, GError **error)
{
    static const QueryLanguage language = {.ignores_case = false, .describe = describe};
    static const QuerySyntax syntax = {true, take_operator, parse_term};
    return query_parse(&language, &syntax, ADVICE, text, error);
}
