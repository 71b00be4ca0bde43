#include "formats/filter/tree_filter.h"

#include "formats/filter/query_parser.h"
#include "formats/names.h"

#include <string.h>

#define ADVICE "inside a name, write a backslash before each of \\ / ( ) [ ] & | = *"

static const char *const levels[] = {TREE_SUITE, TREE_NAMESPACE, TREE_CLASS, TREE_METHOD};

static void describe(QueryFacts *facts, const Test *test)
{
    g_autofree char *space = name_namespace(test);
    query_facts_add(facts, TREE_METHOD, test->method, QUERY_FACT_OWN_NAME);
    query_facts_add(facts, TREE_CLASS, name_short_class(test), QUERY_FACT_SHARED);
    query_facts_add(facts, TREE_NAMESPACE, space, QUERY_FACT_SHARED);
    query_facts_add(facts, TREE_SUITE, test->suite->name, QUERY_FACT_SHARED);
    for (size_t i = 0; i < test->traits->len; i++) {
        const Trait *trait = &g_array_index(test->traits, Trait, i);
        g_autofree char *pair = g_strconcat(trait->name, TREE_TRAIT_SEPARATOR, trait->value, NULL);
        query_facts_add(facts, TREE_TRAIT, pair, QUERY_FACT_SHARED);
    }
}

/* Appends a name with its wildcards. Blanks count, and ! is plain unless = follows. */
static bool parse_pattern(QueryParser *parser, const char *stops, GString *out)
{
    const char *start = parser->at;
    while (strchr(stops, *parser->at) == NULL && strncmp(parser->at, "!=", 2) != 0) {
        bool is_escaped = query_take(parser, "\\");
        char character = *parser->at;
        if (character == '\0' || character == QUERY_WILDCARD ||
            character == TREE_TRAIT_SEPARATOR[0])
            return query_expected(parser, "a printable character");
        g_string_append_c(out, character == '*' && !is_escaped ? QUERY_WILDCARD : character);
        parser->at++;
    }
    return parser->at != start || query_expected(parser, "a name or *");
}

static QueryNode *add_pattern(QueryParser *parser, const char *property, const char *pattern)
{
    static const char wildcards[] = {QUERY_WILDCARD, '\0'};
    /* A bare wildcard asks for nothing, so it can neither miss nor name an explicit test. */
    if (pattern[strspn(pattern, wildcards)] == '\0')
        return query_add_group(parser->query, QUERY_ALL);
    QueryKind kind = strchr(pattern, QUERY_WILDCARD) != NULL ? QUERY_GLOB : QUERY_EQUALS;
    return query_add_term(parser->query, kind, property, pattern);
}

static bool take_operator(QueryParser *parser, QueryKind kind)
{
    if (kind == QUERY_NOT)
        return parser->at != parser->query->text && parser->at[-1] == '(' &&
               query_take(parser, "!");
    return query_take(parser, kind == QUERY_ANY ? "|" : "&");
}

static QueryNode *parse_trait(QueryParser *parser)
{
    static const char stops[] = "()[]&|=";
    const char *start = parser->at;
    g_autoptr(GString) pair = g_string_new(NULL);
    if (!parse_pattern(parser, stops, pair))
        return NULL;
    bool negated = query_take(parser, "!=");
    if (!negated && !query_take(parser, "="))
        return query_expected(parser, "= or !=, as in [Category=Fast]");
    g_string_append(pair, TREE_TRAIT_SEPARATOR);
    if (!parse_pattern(parser, stops, pair))
        return NULL;
    return query_complete(parser, add_pattern(parser, TREE_TRAIT, pair->str), negated, start);
}

static QueryNode *parse_name(QueryParser *parser)
{
    static const QuerySyntax trait_syntax = {false, take_operator, parse_trait};
    const char *start = parser->at;
    g_autoptr(GString) pattern = g_string_new(NULL);
    if (*start == '/' && start[-1] == '(')
        return query_fail(parser, start, "| and & join names, not paths: write /*/*/(A|B)/*");
    if (!parse_pattern(parser, "/()[]&|=", pattern))
        return NULL;
    QueryNode *name = add_pattern(parser, parser->property, pattern->str);
    query_complete(parser, name, false, start);
    if (!query_take(parser, "["))
        return name;
    QueryNode *traits = query_parse_expression(parser, &trait_syntax);
    if (traits == NULL)
        return NULL;
    if (!query_take(parser, "]"))
        return query_expected(parser, "&, | or ]");
    QueryNode *both = query_add_group(parser->query, QUERY_ALL);
    query_add_operand(both, name);
    query_add_operand(both, traits);
    return query_complete(parser, both, false, start);
}

/* Skips slashes: the platform drops an empty level. */
static bool has_level(QueryParser *parser)
{
    parser->at += strspn(parser->at, "/");
    return *parser->at != '\0';
}

static QueryNode *parse_path(QueryParser *parser)
{
    static const QuerySyntax name_syntax = {false, take_operator, parse_name};
    QueryNode *path = query_add_group(parser->query, QUERY_ALL);
    const char *all_below = NULL;
    size_t count = 0;
    for (; has_level(parser); count++) {
        if (all_below != NULL)
            return query_fail(parser, all_below, "** may only come last; write * for one level");
        if (strncmp(parser->at, "**", 2) == 0 && strchr("/[", parser->at[2]) != NULL)
            all_below = parser->at;
        parser->property = levels[MIN(count, G_N_ELEMENTS(levels) - 1)];
        QueryNode *level = query_parse_expression(parser, &name_syntax);
        if (level == NULL)
            return NULL;
        if (*parser->at != '/' && *parser->at != '\0')
            return query_expected(parser, "/, &, | or the end");
        /* The platform never looks at levels below the method. */
        if (count < G_N_ELEMENTS(levels))
            query_add_operand(path, level);
    }
    if (count < G_N_ELEMENTS(levels) && all_below == NULL)
        return query_fail(parser, parser->at,
                          "the path ends above the tests; write /suite/namespace/class/method "
                          "in full, or end it with /**");
    return query_complete(parser, path, false, parser->query->text);
}

Query *tree_filter_parse(const char *text, GError **error)
{
    static const QueryLanguage language = {.ignores_case = true, .describe = describe};
    return query_parse(&language, &(QuerySyntax){.term = parse_path}, ADVICE, text, error);
}
