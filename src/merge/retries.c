#include "merge/retries.h"

#include "base/collections.h"
#include "formats/event_json.h"
#include "merge/stand_ins.h"
#include "model/flaky.h"

/* A name that has failed in some attempt. Rows may share one, so a name has passed in an attempt
 * only if none of them failed there. */
typedef struct {
    bool fails_now;
    GString *failure; /* the first of its own in another attempt, as a line of the log; or NULL */
    const ReportFile *failed_in, *last_failed_in;
    const ReportFile *passed_in; /* another attempt */
} Record;

struct Retries {
    StandIns *stand_ins;
    bool flaky_passes;
    GHashTable *records; /* suite and name -> Record */

    const ReportFile *request;
};

static void record_free(void *data)
{
    Record *record = data;
    if (record->failure != NULL)
        g_string_free(record->failure, true);
    g_free(record);
}

static Record *record_of(Retries *retries, const TestFinished *result, bool is_added)
{
    if (!is_added && g_hash_table_size(retries->records) == 0)
        return NULL;
    g_autofree char *key = g_strconcat(result->suite, "\n", result->name, NULL);
    Record *record = g_hash_table_lookup(retries->records, key);
    if (record == NULL && is_added)
        g_hash_table_insert(retries->records, g_steal_pointer(&key), record = g_new0(Record, 1));
    return record;
}

static void note_failure_that_counts(const Event *event, void *data)
{
    Retries *retries = data;
    const TestFinished *result = &event->test_finished;

    if (event->kind == EVENT_TEST_FINISHED &&
        (result->outcome == OUTCOME_FAILED || result->flaky) &&
        stand_ins_counts(retries->stand_ins, retries->request, result))
        record_of(retries, result, true)->fails_now = true;
}

static void note_other_attempt(const Event *event, void *data)
{
    Retries *retries = data;
    const TestFinished *result = &event->test_finished;
    const ReportFile *report = retries->request;
    if (event->kind != EVENT_TEST_FINISHED || stand_ins_counts(retries->stand_ins, report, result))
        return;
    bool failed = result->outcome == OUTCOME_FAILED;
    Record *record = record_of(retries, result, failed);
    if (failed) {
        record->last_failed_in = report;
        record->passed_in = record->passed_in != report ? record->passed_in : NULL;
        if (record->failure == NULL && !result_is_service_fault(result)) {
            event_json_append(record->failure = g_string_new(NULL), event);
            record->failed_in = report;
        }
    } else if (record != NULL && result->outcome == OUTCOME_PASSED && record->passed_in == NULL &&
               record->last_failed_in != report) {
        record->passed_in = report;
    }
}

Retries *retries_compare(const Completeness *completeness, bool flaky_passes, GError **error)
{
    StandIns *stand_ins = stand_ins_find(completeness, error);
    if (stand_ins == NULL)
        return NULL;
    g_autoptr(Retries) retries = NEW(Retries, stand_ins, flaky_passes, table_by_text(record_free));
    if (g_hash_table_size(completeness->replaced) == 0)
        return g_steal_pointer(&retries);
    for (EACH(const ReportFile, report, completeness->taken)) {
        retries->request = report;
        if (report->tally.failed + report->tally.flaky == 0 || report->share.plan == NULL)
            continue;

        if (!report_file_read(report, note_failure_that_counts, retries, error))
            return NULL;
    }
    for (EACH(const ReportFile, report, completeness->taken)) {
        retries->request = report;
        if (g_hash_table_contains(completeness->replaced, report) &&
            !report_file_read(report, note_other_attempt, retries, error))
            return NULL;
    }
    return g_steal_pointer(&retries);
}

void retries_free(Retries *retries)
{
    g_hash_table_unref(retries->records);
    stand_ins_free(retries->stand_ins);
    g_free(retries);
}

typedef struct {
    const Retries *retries;
    const ReportFile *failed_in, *passed_in;
    ResultSink sink;
    void *data;
} RetryMatch;

static void pass_as_flaky(const Event *failure, void *data)
{
    const RetryMatch *match = data;
    g_autofree char *how = g_strdup_printf("it failed in %s, and %s %s", match->failed_in->shown,
                                           match->passed_in != NULL ? "passed in" : "not in",
                                           match->passed_in != NULL ? match->passed_in->shown
                                                                    : "the attempt that counts");
    g_autofree char *message = NULL;
    Event event = *failure;
    event.test_finished =
        flaky_result(&failure->test_finished, how, match->retries->flaky_passes, &message);
    match->sink(&event, match->failed_in, match->data);
}

static void pass_earlier_failure(Record *record, RetryMatch match)
{
    g_autoptr(GString) line = g_steal_pointer(&record->failure);
    event_json_parse(line->str, line->len, pass_as_flaky, &match, NULL);
}

void retries_judge(Retries *retries, const ReportFile *report, const Event *event, ResultSink sink,
                   void *data)
{
    const TestFinished *result = &event->test_finished;
    if (!stand_ins_counts(retries->stand_ins, report, result) ||
        (report->share.plan != NULL && stand_ins_displace(retries->stand_ins, result)))
        return;
    Record *record = report->share.plan != NULL ? record_of(retries, result, false) : NULL;
    if (record != NULL && result->outcome == OUTCOME_FAILED && record->passed_in != NULL &&
        !result->flaky && !result_is_service_fault(result))
        pass_as_flaky(event, &(RetryMatch){retries, report, record->passed_in, sink, data});
    else if (record != NULL && !record->fails_now && record->failure != NULL &&
             result_has_run(result))
        pass_earlier_failure(record, (RetryMatch){retries, record->failed_in,
                                                  result->outcome == OUTCOME_PASSED ? report : NULL,
                                                  sink, data});
    else
        sink(event, report, data);
}

void retries_finish(Retries *retries, ResultSink sink, void *data)
{
    TABLE_FOREACH_VALUE(retries->records, value) {
        Record *record = value;
        if (!record->fails_now && record->failure != NULL)
            pass_earlier_failure(record,
                                 (RetryMatch){retries, record->failed_in, NULL, sink, data});
    }
}
