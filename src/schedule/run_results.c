#include "schedule/run_results.h"

#include "base/collections.h"
#include "model/test.h"

static void suite_results_free(void *data)
{
    SuiteResults *suite = data;
    GHashTable *tables[] = {suite->names, suite->methods, suite->red, suite->ran, suite->troubled};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(suite->history_key);
    g_free(suite->path);
    g_free(suite);
}

RunResults *run_results_new(void)
{
    return NEW(RunResults, table_by_text(suite_results_free));
}

void run_results_free(RunResults *results)
{
    g_hash_table_unref(results->suites);
    g_free(results);
}

static void add_suite(RunResults *results, const SuiteFound *found)
{
    SuiteResults *suite =
        NEW(SuiteResults, g_strdup(found->history_key != NULL ? found->history_key : found->label),
            g_strdup(found->path), table_by_text(NULL), table_by_text(NULL), table_by_text(g_free),
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
            g_hash_table_new(NULL, NULL));
    g_hash_table_insert(results->suites, g_strdup(found->label), suite);
}

static void add_seen(GHashTable *table, const char *name, Seen seen)
{
    g_hash_table_insert(table, g_strdup(name), GUINT_TO_POINTER(results_seen(table, name) | seen));
}

static void note_class(SuiteResults *suite, int lane, const char *class_name)
{
    GHashTable *classes = g_hash_table_lookup(suite->ran, GINT_TO_POINTER(lane));
    if (classes == NULL)
        g_hash_table_insert(suite->ran, GINT_TO_POINTER(lane), classes = table_by_text(NULL));
    g_hash_table_add(classes, g_strdup(class_name));
}

/* An unaffected test is among the names, with nothing seen. */
static void add_result(SuiteResults *suite, int lane, const TestFinished *result)
{
    static const Seen seen[] = {[OUTCOME_PASSED] = SAW_PASS,
                                [OUTCOME_FAILED] = SAW_FAILURE,
                                [OUTCOME_SKIPPED] = SAW_SKIP,
                                [OUTCOME_NOT_RUN] = SAW_NO_RESULT,
                                [OUTCOME_UNAFFECTED] = 0};
    if (result_is_red(result) && result->failure == FAILURE_ERROR) {
        g_hash_table_add(suite->troubled, GINT_TO_POINTER(lane));
        return;
    }
    if (result->outcome != OUTCOME_UNAFFECTED)
        note_class(suite, lane, result->class_name);
    g_autofree char *key = test_method_key(
        &(Test){.class_name = (char *)result->class_name, .method = (char *)result->method});
    /* As a log has them. A command's name may be any bytes. */
    g_autofree char *name = g_utf8_make_valid(result->name, -1),
                    *method = g_utf8_make_valid(key, -1);
    add_seen(suite->names, name, seen[result->outcome]);
    add_seen(suite->methods, method, seen[result->outcome]);
    if (result_is_red(result))
        g_hash_table_insert(suite->red, g_steal_pointer(&name), g_steal_pointer(&method));
}

void run_results_on_event(const Event *event, void *data)
{
    RunResults *results = data;
    SuiteResults *suite = event->kind == EVENT_TEST_FINISHED
                              ? g_hash_table_lookup(results->suites, event->test_finished.suite)
                              : NULL;
    if (event->kind == EVENT_SUITE_FOUND)
        add_suite(results, &event->suite_found);
    if (suite != NULL)
        add_result(suite, (int)event->lane, &event->test_finished);
    results->has_selection |= event->kind == EVENT_TESTS_SELECTED;
    results->is_replay |= event->kind == EVENT_RUN_STARTED && event->run_started.replays;
    results->is_finished |= event->kind == EVENT_RUN_FINISHED;
    results->is_void |=
        event->kind == EVENT_RUN_FINISHED && event->run_finished.verdict == VERDICT_VOID;
}

bool run_results_count(const RunResults *results)
{
    return results->has_selection && !results->is_void && !results->is_replay;
}
