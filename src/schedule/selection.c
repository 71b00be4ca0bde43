#include "schedule/selection.h"

#include "base/collections.h"
#include "base/text.h"
#include "formats/filter/filter.h"
#include "formats/filter/nunit_where.h"
#include "formats/filter/query.h"
#include "formats/filter/tree_filter.h"
#include "schedule/selection_unmatched.h"

typedef enum {
    SOURCE_FILTER,
    SOURCE_SETTINGS_FILTER,
    SOURCE_TREE_FILTER,
    SOURCE_NUNIT_WHERE,
    SOURCE_COUNT,
} Source;

static const struct {
    const char *label;
    Query *(*parse)(const char *text, GError **error); /* NULL for the grammar of --filter */
    TermHint hint; /* NULL where an alternative may select nothing: settings serve many runs */
} sources[SOURCE_COUNT] = {
    [SOURCE_FILTER] = {"--filter", NULL, hint_for_filter},
    [SOURCE_SETTINGS_FILTER] = {"TestCaseFilter in the run settings or the project"},
    [SOURCE_TREE_FILTER] = {"--treenode-filter", tree_filter_parse, hint_for_tree_filter},
    [SOURCE_NUNIT_WHERE] = {"NUnit.Where in the run settings", nunit_where_parse},
};

struct Selector {
    Query *queries[SOURCE_COUNT];        /* NULL where none is given */
    bool selects_ordinary[SOURCE_COUNT]; /* a positive term selects a test that is not explicit */
    ExplicitPolicy explicit_policy;
};

Selector *selector_new(const SelectionRequest *request, GError **error)
{
    const char *texts[SOURCE_COUNT] = {
        [SOURCE_FILTER] = request->filter,
        [SOURCE_SETTINGS_FILTER] = request->settings_filter,
        [SOURCE_TREE_FILTER] = request->tree_filter,
        [SOURCE_NUNIT_WHERE] = request->nunit_where,
    };
    if (!text_is_blank(request->filter) || !text_is_blank(request->settings_filter))
        texts[SOURCE_NUNIT_WHERE] = NULL;
    g_autoptr(Selector) selector = g_new0(Selector, 1);
    selector->explicit_policy = request->explicit_policy;
    for (Source source = 0; source < SOURCE_COUNT; source++) {
        const char *text = texts[source];
        if (text_is_blank(text))
            continue;
        selector->queries[source] = sources[source].parse != NULL
                                        ? sources[source].parse(text, error)
                                        : filter_parse_as(text, request->dialect, error);
        if (selector->queries[source] == NULL) {
            g_prefix_error(error, "%s, ", sources[source].label);
            return NULL;
        }
    }
    return g_steal_pointer(&selector);
}

void selector_free(Selector *selector)
{
    if (selector == NULL)
        return;
    for (Source source = 0; source < SOURCE_COUNT; source++)
        query_free(selector->queries[source]);
    g_free(selector);
}

bool selector_is_blank(const Selector *selector)
{
    for (Source source = 0; source < SOURCE_COUNT; source++)
        if (selector->queries[source] != NULL)
            return false;
    return true;
}

/* NULL when that source has nothing to say about the test. */
static QueryFacts *facts_for(const Selector *selector, Source source, const Test *test)
{
    if (selector->queries[source] == NULL ||
        (source == SOURCE_NUNIT_WHERE && test->suite->framework != FRAMEWORK_NUNIT))
        return NULL;
    return query_facts_new(selector->queries[source], test);
}

static bool has_explicit(const GPtrArray *tests)
{
    for (EACH(const Test, test, tests))
        if (test->is_explicit)
            return true;
    return false;
}

void selector_survey(Selector *selector, const GPtrArray *all_tests)
{
    if (!has_explicit(all_tests))
        return;
    for (EACH(const Test, test, all_tests)) {
        for (Source source = 0; source < SOURCE_COUNT && !test->is_explicit; source++) {
            if (selector->selects_ordinary[source])
                continue;
            g_autoptr(QueryFacts) facts = facts_for(selector, source, test);
            selector->selects_ordinary[source] = facts != NULL && facts->query->root->is_positive &&
                                                 query_holds(facts->query->root, facts);
        }
    }
}

typedef struct {
    bool selects_ordinary;
    bool is_named;
    bool category_names;
} Naming;

static void look_for_naming(const QueryNode *node, const QueryFacts *facts, void *data)
{
    Naming *naming = data;
    if (node->operands != NULL)
        return;
    QueryFactKind kind = query_term_fact(node, facts)->kind;
    /* `Category=None` is a negation in all but spelling. */
    if (kind == QUERY_FACT_ABSENT)
        return;
    const char *property = facts->query->properties->pdata[node->wanted.property];
    naming->is_named |= naming->category_names && g_ascii_strcasecmp(property, "Category") == 0;
    naming->is_named |=
        (node->kind == QUERY_EQUALS && kind == QUERY_FACT_OWN_NAME) || !naming->selects_ordinary;
}

Pick selector_pick(const Selector *selector, const Test *test)
{
    ExplicitPolicy policy = test->is_explicit ? selector->explicit_policy : EXPLICIT_WHEN_NAMED;
    if (policy == EXPLICIT_LEFT_OUT && !selector_is_blank(selector))
        return PICK_NO;
    Naming naming = {.is_named = !test->is_explicit,
                     .category_names = policy == EXPLICIT_BY_CATEGORY_TOO};
    for (Source source = 0; source < SOURCE_COUNT; source++) {
        g_autoptr(QueryFacts) facts = facts_for(selector, source, test);
        if (facts == NULL)
            continue;
        if (!query_holds(facts->query->root, facts))
            return PICK_NO;
        naming.selects_ordinary = selector->selects_ordinary[source];
        if (!naming.is_named)
            query_visit(facts->query->root, facts, look_for_naming, &naming);
    }
    return naming.is_named && policy != EXPLICIT_SKIPPED ? PICK_YES : PICK_EXPLICIT_UNNAMED;
}

char *selector_unmatched(const Selector *selector, const GPtrArray *all_tests)
{
    g_autoptr(GString) message = g_string_new(NULL);
    for (Source source = 0; source < SOURCE_COUNT; source++)
        if (selector->queries[source] != NULL && sources[source].hint != NULL)
            unmatched_append(message, sources[source].label, selector->queries[source],
                             sources[source].hint, all_tests);
    return message->len == 0 ? NULL : g_strndup(message->str, message->len - 1);
}
