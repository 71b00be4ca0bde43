#include "intake/attempts.h"

#include "formats/event_json.h"
#include "model/flaky.h"

/* A name that has failed in some attempt. Rows may share one, so a name has passed in an attempt
 * only if none of them failed there. */
typedef struct {
    bool fails_now;
    GString *failure; /* the first in another attempt, as a line of the log; or NULL */
    const Source *failed_in, *last_failed_in;
    const Source *passed_in; /* another attempt */
} Record;

struct Attempts {
    const Audit *audit;
    bool flaky_passes;
    GHashTable *records; /* suite and name -> Record */
    const Source *reading;
};

static void record_free(void *data)
{
    Record *record = data;
    if (record->failure != NULL)
        g_string_free(record->failure, true);
    g_free(record);
}

static Record *record_of(Attempts *attempts, const TestFinished *result, bool is_added)
{
    if (!is_added && g_hash_table_size(attempts->records) == 0)
        return NULL;
    g_autofree char *key = g_strconcat(result->suite, "\n", result->name, NULL);
    Record *record = g_hash_table_lookup(attempts->records, key);
    if (record == NULL && is_added)
        g_hash_table_insert(attempts->records, g_steal_pointer(&key), record = g_new0(Record, 1));
    return record;
}

static void note_failure_that_counts(const Event *event, void *data)
{
    Attempts *attempts = data;
    const TestFinished *result = &event->test_finished;
    if (event->kind == EVENT_TEST_FINISHED &&
        (result->outcome == OUTCOME_FAILED || result->flaky) &&
        audit_counts(attempts->audit, attempts->reading, result))
        record_of(attempts, result, true)->fails_now = true;
}

static void note_other_attempt(const Event *event, void *data)
{
    Attempts *attempts = data;
    const TestFinished *result = &event->test_finished;
    const Source *source = attempts->reading;
    if (event->kind != EVENT_TEST_FINISHED || audit_counts(attempts->audit, source, result))
        return;
    bool failed = result->outcome == OUTCOME_FAILED;
    Record *record = record_of(attempts, result, failed);
    if (failed) {
        record->last_failed_in = source;
        record->passed_in = record->passed_in != source ? record->passed_in : NULL;
        if (record->failure == NULL) {
            event_json_append(record->failure = g_string_new(NULL), event);
            record->failed_in = source;
        }
    } else if (record != NULL && result->outcome == OUTCOME_PASSED && record->passed_in == NULL &&
               record->last_failed_in != source) {
        record->passed_in = source;
    }
}

Attempts *attempts_compare(const Audit *audit, bool flaky_passes, GError **error)
{
    g_autoptr(Attempts) attempts = g_new(Attempts, 1);
    *attempts = (Attempts){audit, flaky_passes,
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, record_free)};
    for (size_t i = 0; g_hash_table_size(audit->replaced) > 0 && i < audit->taken->len; i++) {
        const Source *source = attempts->reading = audit->taken->pdata[i];
        if (source->tally.failed + source->tally.flaky > 0 && source->share.plan != NULL &&
            !source_read(source, note_failure_that_counts, attempts, error))
            return NULL;
    }
    for (size_t i = 0; i < audit->taken->len; i++) {
        const Source *source = attempts->reading = audit->taken->pdata[i];
        if (g_hash_table_contains(audit->replaced, source) &&
            !source_read(source, note_other_attempt, attempts, error))
            return NULL;
    }
    return g_steal_pointer(&attempts);
}

void attempts_free(Attempts *attempts)
{
    g_hash_table_unref(attempts->records);
    g_free(attempts);
}

typedef struct {
    const Attempts *attempts;
    const Source *failed_in, *passed_in;
    ResultSink sink;
    void *data;
} Ruling;

static void pass_as_flaky(const Event *failure, void *data)
{
    const Ruling *ruling = data;
    g_autofree char *how = g_strdup_printf("it failed in %s, and %s %s", ruling->failed_in->shown,
                                           ruling->passed_in != NULL ? "passed in" : "not in",
                                           ruling->passed_in != NULL ? ruling->passed_in->shown
                                                                     : "the attempt that counts");
    g_autofree char *message = NULL;
    Event event = *failure;
    event.test_finished =
        flaky_result(&failure->test_finished, how, ruling->attempts->flaky_passes, &message);
    ruling->sink(&event, ruling->failed_in, ruling->data);
}

static void pass_earlier_failure(Record *record, Ruling ruling)
{
    g_autoptr(GString) line = g_steal_pointer(&record->failure);
    event_json_parse(line->str, line->len, pass_as_flaky, &ruling, NULL);
}

void attempts_judge(Attempts *attempts, const Source *source, const Event *event, ResultSink sink,
                    void *data)
{
    const TestFinished *result = &event->test_finished;
    Record *record = source->share.plan != NULL ? record_of(attempts, result, false) : NULL;
    if (record != NULL && result->outcome == OUTCOME_FAILED && record->passed_in != NULL &&
        !result->flaky)
        pass_as_flaky(event, &(Ruling){attempts, source, record->passed_in, sink, data});
    else if (record != NULL && !record->fails_now && record->failure != NULL &&
             result->outcome != OUTCOME_NOT_RUN)
        pass_earlier_failure(record, (Ruling){attempts, record->failed_in,
                                              result->outcome == OUTCOME_PASSED ? source : NULL,
                                              sink, data});
    else
        sink(event, source, data);
}

void attempts_finish(Attempts *attempts, ResultSink sink, void *data)
{
    GHashTableIter records;
    g_hash_table_iter_init(&records, attempts->records);
    for (Record *record; g_hash_table_iter_next(&records, NULL, (void **)&record);)
        if (!record->fails_now && record->failure != NULL)
            pass_earlier_failure(record, (Ruling){attempts, record->failed_in, NULL, sink, data});
}
