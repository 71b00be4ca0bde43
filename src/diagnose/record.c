#include "diagnose/record.h"

static void deed_clear(void *data)
{
    past_test_free(((Deed *)data)->test);
    g_free(((Deed *)data)->message);
}

Record *record_new(void)
{
    Record *record = g_new(Record, 1);
    *record = (Record){.targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                       .binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                       .deeds = g_array_new(false, false, sizeof(Deed)),
                       .threads = g_hash_table_new(NULL, NULL)};
    g_array_set_clear_func(record->deeds, deed_clear);
    return record;
}

void record_free(Record *record)
{
    g_free(record->id);
    g_free(record->options);
    g_free(record->folder);
    g_hash_table_unref(record->targets);
    g_hash_table_unref(record->binaries);
    g_hash_table_unref(record->threads);
    g_array_unref(record->deeds);
    g_free(record);
}

static void add_deed(Record *record, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    bool has_failed = result_has_failed(result);
    if (has_failed ? result->failure == FAILURE_ERROR : result->outcome != OUTCOME_PASSED)
        return;
    int64_t ended = MAX(event->usec, 0);
    Deed deed = {
        past_test_new(result),
        record->round,
        event->lane,
        result->request,
        ended - CLAMP(result->duration_usec, 0, ended),
        ended,
        has_failed ? g_strdup(result->message != NULL ? result->message : "") : NULL,
        GPOINTER_TO_INT(g_hash_table_lookup(record->threads, GINT_TO_POINTER(event->lane)))};
    g_array_append_val(record->deeds, deed);
}

void record_on_event(const Event *event, void *data)
{
    Record *record = data;
    const SuiteFound *suite = &event->suite_found;
    if (event->kind == EVENT_RUN_STARTED && record->id == NULL) {
        record->id = g_strdup(event->run_started.id);
        record->is_replay = event->run_started.replays;
        record->options = g_strdup(event->run_started.options);
        record->folder = g_strdup(event->run_started.folder);
    } else if (event->kind == EVENT_SUITE_FOUND) {
        g_hash_table_insert(record->targets, g_strdup(suite->label),
                            g_strdup(suite->project != NULL ? suite->project
                                     : suite->path != NULL  ? suite->path
                                                            : suite->name));
        g_hash_table_insert(record->binaries, g_strdup(suite->label), g_strdup(suite->binaries));
    } else if (event->kind == EVENT_BATCH_STARTED) {
        g_hash_table_insert(record->threads, GINT_TO_POINTER(event->lane),
                            GINT_TO_POINTER(event->batch_started.threads));
    } else if (event->kind == EVENT_ROUND_STARTED) {
        record->round = event->round_started.round;
    } else if (event->kind == EVENT_RUN_FINISHED) {
        record->is_void = event->run_finished.verdict == VERDICT_VOID;
    } else if (event_is_live_result(event)) {
        add_deed(record, event);
    }
}

Match deed_match(const Deed *deed, const char *word)
{
    return naming_match(word, deed->test->name, deed->test->class_name, deed->test->method);
}

const Deed *record_failure(const Record *record, const char *word)
{
    const Deed *found = NULL;
    Match best = MATCH_PART;
    for (size_t i = 0; i < record->deeds->len && !record->is_void; i++) {
        const Deed *deed = &g_array_index(record->deeds, Deed, i);
        Match match = deed_match(deed, word);
        if (match > best || (match == best && deed->message != NULL))
            found = deed->message != NULL ? deed : NULL;
        best = MAX(best, match);
    }
    return found;
}

GPtrArray *record_targets(const Record *record)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *targets = g_ptr_array_new();
    for (size_t i = 0; i < record->deeds->len; i++) {
        char *target =
            g_hash_table_lookup(record->targets, g_array_index(record->deeds, Deed, i).test->suite);
        if (target != NULL && g_hash_table_add(seen, target) &&
            (target[0] != '/' || g_file_test(target, G_FILE_TEST_EXISTS)))
            g_ptr_array_add(targets, target);
    }
    g_ptr_array_add(targets, NULL);
    return targets;
}
