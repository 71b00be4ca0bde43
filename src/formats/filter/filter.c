#include "formats/filter/filter.h"

#include "base/collections.h"
#include "base/text.h"
#include "formats/filter/query_parser.h"
#include "formats/names.h"

#include <string.h>

#define SPECIAL "\\()&|=!~"
#define ADVICE "inside a value, write a backslash before each of \\ ( ) & | = ! ~"
#define ABSENT "None"
/* Starts a property that stands for the trait of exactly that name. A query ignores the case of its
 * properties, so a hash of the name keeps two spellings apart. */
#define TRAIT "trait:"
#define TRAIT_NAME_AT (sizeof TRAIT + 8)

static char *exact_trait(const char *name)
{
    return g_strdup_printf(TRAIT "%08x:%s", g_str_hash(name), name);
}

static const char *canonical_property(const char *name)
{
    return g_ascii_strcasecmp(name, "TestCategory") == 0 ? "Category" : name;
}

static void add_nunit_suite(const char *full_name, const char *name, void *facts)
{
    query_facts_add(facts, FILTER_QUALIFIED_NAME, full_name, QUERY_FACT_SHARED);
    query_facts_add(facts, FILTER_NAME, name, QUERY_FACT_SHARED);
}

static void add_exact_traits(QueryFacts *facts, const char *property, const Test *test)
{
    if (!g_str_has_prefix(property, TRAIT) || strlen(property) < TRAIT_NAME_AT)
        return;
    for (EACH_AT(const Trait, trait, test->traits))
        if (strcmp(trait->name, property + TRAIT_NAME_AT) == 0)
            query_facts_add(facts, property, trait->value, QUERY_FACT_SHARED);
}

/* What the property Name stands for, by framework. */
static const struct {
    bool not_method, display_name, suites;
} name_meanings[FRAMEWORK_COUNT] = {
    /* NUnit's adapter hands the filter to NUnit, where a suite's name selects all that it holds. */
    [FRAMEWORK_NUNIT] = {.not_method = true, .display_name = true, .suites = true},
    [FRAMEWORK_MSTEST] = {.display_name = true},
};

static void describe(QueryFacts *facts, const Test *test)
{
    FrameworkId framework = test->suite->framework;
    query_facts_add(facts, FILTER_QUALIFIED_NAME, test->qualified_name, QUERY_FACT_OWN_NAME);
    query_facts_add(facts, FILTER_DISPLAY_NAME, test->display_name, QUERY_FACT_OWN_NAME);
    if (!name_meanings[framework].not_method)
        query_facts_add(facts, FILTER_NAME, test->method, QUERY_FACT_OWN_NAME);
    if (name_meanings[framework].display_name)
        query_facts_add(facts, FILTER_NAME, test->display_name, QUERY_FACT_OWN_NAME);
    if (name_meanings[framework].suites)
        name_visit_nunit_suites(test, add_nunit_suite, facts);
    query_facts_add(facts, FILTER_CLASS, test->class_name, QUERY_FACT_SHARED);
    query_facts_add(facts, FILTER_ID, test->id, QUERY_FACT_SHARED);
    for (EACH_AT(const Trait, trait, test->traits))
        query_facts_add(facts, canonical_property(trait->name), trait->value, QUERY_FACT_SHARED);
    const GPtrArray *properties = facts->query->properties;
    for (size_t i = 0; i < properties->len; i++) {
        add_exact_traits(facts, properties->pdata[i], test);
        if (!query_facts_have(facts, i))
            query_facts_add(facts, properties->pdata[i], ABSENT, QUERY_FACT_ABSENT);
    }
}

/* They differ only in their place, which tells the dialect. */
static const QueryLanguage languages[DIALECT_COUNT] = {
    {true, describe}, {true, describe}, {true, describe}, {true, describe}, {true, describe}};

/* What the adapter of that dialect takes `name` for. */
static char *adapter_property(FilterDialect dialect, const char *name)
{
    bool is_known = true;
    if (dialect == DIALECT_XUNIT) {
        is_known = name_equal(name, FILTER_QUALIFIED_NAME) || name_equal(name, FILTER_DISPLAY_NAME);
    } else if (dialect == DIALECT_NUNIT) {
        is_known = strcmp(name, FILTER_QUALIFIED_NAME) == 0 || strcmp(name, FILTER_NAME) == 0 ||
                   strcmp(name, "TestCategory") == 0;
    } else if (dialect != DIALECT_ALL) {
        if (name_equal(name, FILTER_NAME))
            return g_strdup(FILTER_DISPLAY_NAME);
        if (dialect == DIALECT_MSTEST && name_equal(name, "Category"))
            return exact_trait("");
        is_known = !name_equal(name, FILTER_DISPLAY_NAME);
    }
    return is_known ? g_strdup(canonical_property(name)) : exact_trait(name);
}

/* The text up to the next operator, unescaped and without its outer blanks. */
static char *parse_word(QueryParser *parser, const char *what)
{
    g_autoptr(GString) word = g_string_new(NULL);
    size_t kept = 0;
    query_skip_blanks(parser);
    while (*parser->at == '\\' || strchr(SPECIAL, *parser->at) == NULL) {
        if (query_take(parser, "\\") && (*parser->at == '\0' || !strchr(SPECIAL, *parser->at)))
            return query_fail(parser, parser->at - 1, "this backslash escapes nothing; " ADVICE);
        gunichar character = g_utf8_get_char(parser->at);
        g_string_append_unichar(word, character);
        parser->at = g_utf8_next_char(parser->at);
        if (!g_unichar_isspace(character))
            kept = word->len;
    }
    return kept == 0 ? query_expected(parser, what) : g_strndup(word->str, kept);
}

static QueryNode *parse_term(QueryParser *parser)
{
    const char *start = parser->at;
    g_autofree char *first = parse_word(parser, "a name or a term such as Category=Fast");
    if (first == NULL)
        return NULL;
    bool negated = query_take(parser, "!");
    bool equals = query_take(parser, "=");
    QueryNode *term;
    if (equals || query_take(parser, "~")) {
        g_autofree char *value = parse_word(parser, "a value");
        if (value == NULL)
            return NULL;
        FilterDialect dialect =
            negated ? (FilterDialect)(parser->query->language - languages) : DIALECT_ALL;
        g_autofree char *property = adapter_property(dialect, first);
        term =
            query_add_term(parser->query, equals ? QUERY_EQUALS : QUERY_CONTAINS, property, value);
        term->keeps_case = dialect == DIALECT_NUNIT;
    } else if (negated) {
        return query_expected(parser, "= or ~ after !");
    } else {
        term = query_add_term(parser->query, QUERY_CONTAINS, FILTER_QUALIFIED_NAME, first);
    }
    return query_complete(parser, term, negated, start);
}

static bool take_operator(QueryParser *parser, QueryKind kind)
{
    return kind != QUERY_NOT && query_take(parser, kind == QUERY_ANY ? "|" : "&");
}

Filter *filter_parse_as(const char *text, FilterDialect dialect, GError **error)
{
    static const QuerySyntax syntax = {true, take_operator, parse_term};
    return query_parse(&languages[dialect], &syntax, ADVICE, text, error);
}

Filter *filter_parse(const char *text, GError **error)
{
    return filter_parse_as(text, DIALECT_ALL, error);
}

void filter_free(Filter *filter)
{
    query_free(filter);
}

bool filter_matches(const Filter *filter, const Test *test)
{
    return query_matches(filter, test);
}

static void append_escaped(GString *out, const char *text)
{
    for (; *text != '\0'; text++) {
        if (strchr(SPECIAL, *text) != NULL)
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

char *filter_term(const char *property, const char *comparison, const char *value)
{
    GString *out = g_string_new(NULL);
    append_escaped(out, property);
    g_string_append(out, comparison);
    append_escaped(out, value);
    return g_string_free(out, false);
}

static bool is_typeable(gunichar character)
{
    return !g_unichar_iscntrl(character) && text_substituted_unit(character) < 0 &&
           (character < 0xFFFD || character > 0xFFFF) &&
           (character == ' ' || !g_unichar_isspace(character));
}

/* Adds `property=value`, or else a ~ term for each stretch of it that can be typed. */
static void add_terms(GPtrArray *terms, const char *property, const char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value == NULL ? "" : value, -1);
    for (const char *at = valid; *at != '\0';) {
        const char *start = at;
        while (is_typeable(g_utf8_get_char(at)))
            at = g_utf8_next_char(at);
        g_autofree char *stretch = g_strstrip(g_strndup(start, at - start));
        if (stretch[0] != '\0')
            g_ptr_array_add(
                terms, filter_term(property, strcmp(stretch, valid) == 0 ? "=" : "~", stretch));
        if (*at != '\0')
            at = g_utf8_next_char(at);
    }
}

static char *join_terms(GPtrArray *terms)
{
    /* With nothing to type, a filter that selects everything at least includes the test. */
    if (terms->len == 0)
        return g_strdup(FILTER_QUALIFIED_NAME "!=" ABSENT);
    g_ptr_array_add(terms, NULL);
    return g_strjoinv("&", (char **)terms->pdata);
}

/* `FullyQualifiedName=Class.Method`, if that can be typed and selects the test. */
static char *by_method_name(const Test *test)
{
    g_autofree char *name = g_strconcat(test->class_name, ".", test->method, NULL);
    g_autoptr(GPtrArray) terms = g_ptr_array_new_with_free_func(g_free);
    add_terms(terms, FILTER_QUALIFIED_NAME, name);
    g_autofree char *text = join_terms(terms);
    g_autoptr(Filter) filter = filter_parse(text, NULL);
    bool is_exact = filter != NULL && filter->root->kind == QUERY_EQUALS;
    return is_exact && filter_matches(filter, test) ? g_steal_pointer(&text) : NULL;
}

char *filter_for_test(const Test *test)
{
    g_autoptr(GPtrArray) terms = g_ptr_array_new_with_free_func(g_free);
    if (test->suite->protocol == PROTOCOL_COMMAND || text_is_empty(test->class_name) ||
        text_is_empty(test->method)) {
        add_terms(terms, FILTER_QUALIFIED_NAME, test->qualified_name);
        return join_terms(terms);
    }
    char *text = by_method_name(test);
    if (text != NULL)
        return text;
    add_terms(terms, FILTER_CLASS, test->class_name);
    add_terms(terms, FILTER_NAME, test->method);
    return join_terms(terms);
}
