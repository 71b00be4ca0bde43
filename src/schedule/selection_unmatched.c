#include "schedule/selection_unmatched.h"

#include "base/collections.h"
#include "base/text.h"

enum {
    MAX_LISTED = 20,
    MAX_QUOTED = 200, /* characters */
};

typedef struct {
    GString *out;
    const char *option;
    TermHint hint;
    HintSources sources; /* its facts are kept only once something is amiss */
    bool *is_used;       /* by node: some test is selected through it */
    size_t count;
} Search;

static void keep_facts(Search *search)
{
    HintSources *sources = &search->sources;
    for (size_t i = sources->facts->len; i < sources->tests->len; i++)
        g_ptr_array_add(sources->facts, query_facts_new(sources->query, sources->tests->pdata[i]));
}

static bool matches_alone(const Search *search, const QueryNode *node)
{
    for (size_t i = 0; i < search->sources.facts->len; i++)
        if (query_holds(node, search->sources.facts->pdata[i]))
            return true;
    return false;
}

static void append_quoted(GString *out, const QueryNode *node)
{
    g_autofree char *text = g_strstrip(g_strndup(node->start, node->end - node->start));
    bool is_long = g_utf8_strlen(text, -1) > MAX_QUOTED;
    if (is_long)
        *g_utf8_offset_to_pointer(text, MAX_QUOTED) = '\0';
    g_string_append_c(out, '"');
    text_append_printable(out, text, TEXT_LINE);
    g_string_append(out, is_long ? "...\"" : "\"");
}

/* `culprit` is a term in the alternative that matches no test, or NULL. */
static void report(Search *search, const QueryNode *alternative, const char *verdict,
                   const QueryNode *culprit)
{
    search->count++;
    g_string_append_printf(search->out, "%s: ", search->option);
    append_quoted(search->out, alternative);
    g_string_append_printf(search->out, " %s", verdict);
    if (culprit != NULL && culprit != alternative) {
        g_string_append(search->out, ", because of ");
        append_quoted(search->out, culprit);
    }
    g_string_append_c(search->out, '\n');
    g_autofree char *hint = culprit == NULL ? NULL : search->hint(culprit, &search->sources);
    if (hint != NULL) {
        g_autofree char *printable = text_printable(hint, TEXT_LINE);
        g_string_append_printf(search->out, "  %s\n", printable);
    }
}

static const QueryNode *find_culprit(const Search *search, const QueryNode *all)
{
    for (EACH(const QueryNode, operand, all->operands))
        if (operand->operands == NULL && !matches_alone(search, operand))
            return operand;
    return NULL;
}

static void check(Search *search, const QueryNode *node);

/* Checks the choices in an ALL. Where the ALL is at fault itself, they are judged without it. */
static void check_choices(Search *search, const QueryNode *all, bool by_themselves)
{
    for (EACH(const QueryNode, choice, all->operands)) {
        if (choice->kind != QUERY_ANY)
            continue;
        for (size_t j = 0; by_themselves && j < search->sources.facts->len; j++)
            query_mark(choice, search->sources.facts->pdata[j], search->is_used);
        check(search, choice);
    }
}

static void explain(Search *search, const QueryNode *alternative)
{
    keep_facts(search);
    if (matches_alone(search, alternative)) {
        report(search, alternative, "matches tests, but none together with the rest of the filter",
               NULL);
        return;
    }
    if (alternative->operands == NULL) {
        report(search, alternative, "matches no test", alternative);
        return;
    }
    const QueryNode *culprit = find_culprit(search, alternative);
    size_t count = search->count;
    if (culprit != NULL)
        report(search, alternative, "matches no test", culprit);
    check_choices(search, alternative, culprit != NULL);
    if (search->count == count)
        report(search, alternative, "matches no test: none satisfies all of its parts", NULL);
}

static void check(Search *search, const QueryNode *node)
{
    if (!node->is_positive)
        return;
    if (node->kind == QUERY_ANY) {
        for (size_t i = 0; i < node->operands->len; i++)
            check(search, node->operands->pdata[i]);
    } else if (search->is_used[node->number]) {
        if (node->kind == QUERY_ALL)
            check_choices(search, node, false);
    } else if (search->count >= MAX_LISTED) {
        search->count++;
    } else {
        explain(search, node);
    }
}

void unmatched_append(GString *out, const char *option, const Query *query, TermHint hint,
                      const GPtrArray *tests)
{
    g_autofree bool *is_used = g_new0(bool, query->nodes->len);
    for (size_t i = 0; i < tests->len; i++) {
        g_autoptr(QueryFacts) facts = query_facts_new(query, tests->pdata[i]);
        query_mark(query->root, facts, is_used);
    }
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func((GDestroyNotify)query_facts_free);
    Search search = {out, option, hint, {query, tests, kept}, is_used};
    check(&search, query->root);
    if (search.count > MAX_LISTED)
        g_string_append_printf(out, "%s: and %zu more alternative%s with no test\n", option,
                               search.count - MAX_LISTED, text_plural(search.count - MAX_LISTED));
}
