#include "diagnose/past_run.h"

#include "base/collections.h"
#include "model/flaky.h"

static void past_result_clear(void *data)
{
    past_test_free(((PastResult *)data)->test);
    g_free(((PastResult *)data)->message);
}

PastRun *past_run_new(void)
{
    return NEW(PastRun, .targets = table_by_text(g_free), .binaries = table_by_text(g_free),
               .results = array_new(sizeof(PastResult), past_result_clear),
               .threads = g_hash_table_new(NULL, NULL));
}

void past_run_free(PastRun *past_run)
{
    g_free(past_run->id);
    g_free(past_run->options);
    g_free(past_run->folder);
    g_hash_table_unref(past_run->targets);
    g_hash_table_unref(past_run->binaries);
    g_hash_table_unref(past_run->threads);
    g_array_unref(past_run->results);
    g_free(past_run);
}

static void add_result(PastRun *past_run, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    bool has_failed = result_has_failed(result);
    if (has_failed ? result->failure == FAILURE_ERROR : result->outcome != OUTCOME_PASSED)
        return;
    int64_t ended = MAX(event->usec, 0);
    PastResult past = {
        past_test_new(result),
        past_run->round,
        event->lane,
        result->request,
        ended - CLAMP(result->duration_usec, 0, ended),
        ended,
        has_failed && !result_is_service_fault(result)
            ? g_strdup(result->message != NULL ? result->message : "")
            : NULL,
        GPOINTER_TO_INT(g_hash_table_lookup(past_run->threads, GINT_TO_POINTER(event->lane)))};
    g_array_append_val(past_run->results, past);
}

void past_run_on_event(const Event *event, void *data)
{
    PastRun *past_run = data;
    const SuiteFound *suite = &event->suite_found;
    if (event->kind == EVENT_RUN_STARTED && past_run->id == NULL) {
        past_run->id = g_strdup(event->run_started.id);
        past_run->is_replay = event->run_started.replays;
        past_run->options = g_strdup(event->run_started.options);
        past_run->folder = g_strdup(event->run_started.folder);
    } else if (event->kind == EVENT_SUITE_FOUND) {
        g_hash_table_insert(past_run->targets, g_strdup(suite->label),
                            g_strdup(suite->project != NULL ? suite->project
                                     : suite->path != NULL  ? suite->path
                                                            : suite->name));
        g_hash_table_insert(past_run->binaries, g_strdup(suite->label), g_strdup(suite->binaries));
    } else if (event->kind == EVENT_BATCH_STARTED) {
        g_hash_table_insert(past_run->threads, GINT_TO_POINTER(event->lane),
                            GINT_TO_POINTER(event->batch_started.threads));
    } else if (event->kind == EVENT_ROUND_STARTED) {
        past_run->round = event->round_started.round;
    } else if (event->kind == EVENT_RUN_FINISHED) {
        past_run->is_void = event->run_finished.verdict == VERDICT_VOID;
    } else if (event_is_live_result(event)) {
        add_result(past_run, event);
    }
}

Match past_result_match(const PastResult *past, const char *word)
{
    return test_lookup_match(word, past->test->name, past->test->class_name, past->test->method);
}

const PastResult *past_run_failure(const PastRun *past_run, const char *word)
{
    const PastResult *found = NULL;
    Match best = MATCH_PART;
    if (past_run == NULL || past_run->is_void)
        return NULL;
    for (EACH_AT(const PastResult, past, past_run->results)) {
        Match match = past_result_match(past, word);
        if (match > best || (match == best && past->message != NULL))
            found = past->message != NULL ? past : NULL;
        best = MAX(best, match);
    }
    return found;
}

GPtrArray *past_run_targets(const PastRun *past_run)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *targets = g_ptr_array_new();
    for (EACH_AT(const PastResult, past, past_run->results)) {
        char *target = g_hash_table_lookup(past_run->targets, past->test->suite);
        if (target != NULL && g_hash_table_add(seen, target) &&
            (target[0] != '/' || g_file_test(target, G_FILE_TEST_EXISTS)))
            g_ptr_array_add(targets, target);
    }
    g_ptr_array_add(targets, NULL);
    return targets;
}
