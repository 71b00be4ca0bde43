#include "schedule/rerun.h"

#include "base/collections.h"

#include <inttypes.h>

typedef struct {
    char *history_key;
    GHashTable *red;      /* the name of each failed or not-run result -> its method's key */
    GHashTable *green;    /* the names of the others */
    GHashTable *ran;      /* "LANE CLASS" for each class that gave a result in a lane */
    GArray *troubled;     /* the lanes, as int64_t, with a failure outside any test */
    bool is_all_in_doubt; /* such a failure belonged to no lane */
} PastSuite;

struct Rerun {
    GHashTable *suites; /* label -> PastSuite */
    bool has_selection, is_void, is_replay, finished, has_red;
};

static void past_suite_free(void *data)
{
    PastSuite *suite = data;
    g_free(suite->history_key);
    g_hash_table_unref(suite->red);
    g_hash_table_unref(suite->green);
    g_hash_table_unref(suite->ran);
    g_array_unref(suite->troubled);
    g_free(suite);
}

Rerun *rerun_new(void)
{
    return NEW(Rerun, table_by_text(past_suite_free));
}

void rerun_free(Rerun *rerun)
{
    g_hash_table_unref(rerun->suites);
    g_free(rerun);
}

static char *lane_key(int64_t lane, const char *class_name)
{
    return g_strdup_printf("%" PRId64 " %s", lane, class_name);
}

static void add_suite(Rerun *rerun, const SuiteFound *found)
{
    PastSuite *suite =
        NEW(PastSuite, g_strdup(found->history_key), table_by_text(g_free), table_by_text(NULL),
            table_by_text(NULL), g_array_new(false, false, sizeof(int64_t)));
    g_hash_table_insert(rerun->suites, g_strdup(found->label), suite);
}

static void add_result(Rerun *rerun, int64_t lane, const TestFinished *result)
{
    PastSuite *suite = g_hash_table_lookup(rerun->suites, result->suite);
    if (suite == NULL)
        return;
    bool is_red = result_is_red(result);
    rerun->has_red |= is_red;
    if (is_red && result->failure == FAILURE_ERROR) {
        suite->is_all_in_doubt |= lane == 0;
        g_array_append_val(suite->troubled, lane);
        return;
    }
    g_hash_table_add(suite->ran, lane_key(lane, result->class_name));
    Test test = {.class_name = (char *)result->class_name, .method = (char *)result->method};
    if (is_red)
        g_hash_table_insert(suite->red, g_strdup(result->name), test_method_key(&test));
    else
        g_hash_table_add(suite->green, g_strdup(result->name));
}

void rerun_on_event(const Event *event, void *data)
{
    Rerun *rerun = data;
    if (event->kind == EVENT_SUITE_FOUND)
        add_suite(rerun, &event->suite_found);
    if (event->kind == EVENT_TEST_FINISHED)
        add_result(rerun, event->lane, &event->test_finished);
    rerun->has_selection |= event->kind == EVENT_TESTS_SELECTED;
    rerun->is_replay |= event->kind == EVENT_RUN_STARTED && event->run_started.replays;
    rerun->finished |= event->kind == EVENT_RUN_FINISHED;
    rerun->is_void |=
        event->kind == EVENT_RUN_FINISHED && event->run_finished.verdict == VERDICT_VOID;
}

bool rerun_has_evidence(const Rerun *rerun)
{
    return rerun->has_selection && !rerun->is_void && !rerun->is_replay;
}

bool rerun_is_empty(const Rerun *rerun)
{
    return rerun->finished && !rerun->has_red;
}

static bool is_in_doubt(const Rerun *rerun, const PastSuite *suite, const Test *test)
{
    for (EACH_AT(const int64_t, lane, suite->troubled)) {
        g_autofree char *key = lane_key(*lane, test->class_name);
        if (g_hash_table_contains(suite->ran, key))
            return true;
    }
    return suite->is_all_in_doubt ||
           (!rerun->finished && !g_hash_table_contains(suite->green, test->name));
}

static void select_from(const Rerun *rerun, const PastSuite *suite, const GPtrArray *tests,
                        GHashTable *chosen, size_t *gone)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) methods = table_by_text(NULL);
    for (EACH(Test, test, tests)) {
        g_hash_table_add(names, test->name);
        g_hash_table_add(methods, test_method_key(test));
    }
    /* A row that is named only as it runs, or whose arguments differ now, takes its method. */
    g_autoptr(GHashTable) whole_methods = g_hash_table_new(g_str_hash, g_str_equal);
    TABLE_FOREACH(suite->red, name, method) {
        if (g_hash_table_contains(names, name))
            continue;
        g_hash_table_add(whole_methods, method);
        *gone += !g_hash_table_contains(methods, method);
    }
    for (EACH(Test, test, tests)) {
        g_autofree char *method = test_method_key(test);
        if (g_hash_table_contains(suite->red, test->name) ||
            g_hash_table_contains(whole_methods, method) ||
            (!test->is_explicit && is_in_doubt(rerun, suite, test)))
            g_hash_table_add(chosen, test);
    }
}

GHashTable *rerun_select(const Rerun *rerun, const char *history_key, const GPtrArray *tests,
                         size_t *gone)
{
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    TABLE_FOREACH_VALUE(rerun->suites, suite)
        if (g_str_equal(((PastSuite *)suite)->history_key, history_key))
            select_from(rerun, suite, tests, chosen, gone);
    return chosen;
}
