#include "run/appeals.h"

#include "base/hash.h"
#include "formats/event_json.h"
#include "model/flaky.h"
#include "run/lab.h"

/* A name, over all rounds. */
typedef struct {
    int passed_rounds, failed_rounds;
    int passed_in, failed_in; /* the last such round */
    bool is_judged, is_flaky, fails_alone;
} Record;

struct Appeals {
    Run *run;
    GPtrArray *held;     /* lines of the log */
    GHashTable *records; /* by a hash of the suite and the name */
};

Appeals *appeals_new(Run *run)
{
    Appeals *appeals = g_new(Appeals, 1);
    *appeals = (Appeals){run, g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return appeals;
}

void appeals_free(Appeals *appeals)
{
    g_ptr_array_unref(appeals->held);
    g_hash_table_unref(appeals->records);
    g_free(appeals);
}

static Record *record_of(Appeals *appeals, const TestFinished *result)
{
    void *key = GSIZE_TO_POINTER(hash_text(result->name, hash_text(result->suite, 0)));
    Record *record = g_hash_table_lookup(appeals->records, key);
    if (record == NULL)
        g_hash_table_insert(appeals->records, key, record = g_new0(Record, 1));
    return record;
}

bool appeals_take(Appeals *appeals, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    int round = appeals->run->round;
    bool failed = result->outcome == OUTCOME_FAILED;
    if (failed ? result->failure == FAILURE_ERROR || result->failure == FAILURE_SERVICE
               : result->outcome != OUTCOME_PASSED || !run_has_rounds(appeals->run))
        return false;
    /* Rows may share a name, which has passed in a round only if none of them failed. */
    Record *record = record_of(appeals, result);
    if (!failed) {
        record->passed_rounds += record->passed_in != round && record->failed_in != round;
        record->passed_in = round;
        return false;
    }
    record->passed_rounds -= record->passed_in == round && record->failed_in != round;
    record->failed_rounds += record->failed_in != round;
    record->failed_in = round;

    GString *line = g_string_new(NULL);
    event_json_append(line, event);
    g_ptr_array_add(appeals->held, g_string_free(line, false));
    Event held = *event;
    held.kind = EVENT_FAILURE_HELD;
    run_record(appeals->run, &held);
    run_show(appeals->run, event);
    return true;
}

static void recheck(Run *run, const TestFinished *result, Record *record)
{
    if (run->stop != STOP_NONE) {
        run_notice(run, NOTICE_INFO, "not-rechecked",
                   "%s: not rechecked, since the run was stopped", result->name);
        return;
    }
    Subject *subject = subject_labelled(run, result->suite);
    const Test *test = subject_find(subject, result->class_name, result->method, result->name);
    if (test == NULL)
        return;
    g_auto(Target) victim = {g_ptr_array_new(), g_strdup(result->name), true};
    g_ptr_array_extend(victim.tests, (GPtrArray *)catalog_namesakes(subject->catalog, test->name),
                       NULL, NULL);
    g_autoptr(Trial) trial = trial_new(TRIAL_ALONE, NULL);
    g_autoptr(Lab) lab = lab_new(run, &victim, run->width + 1, 1);
    if (!lab_run(lab, &(GPtrArray){(void **)&trial, 1}, 0))
        return;
    record->is_flaky = trial->passed;
    record->fails_alone = trial->failed;
    run_notice(run, NOTICE_INFO, "recheck", "%s: %s", result->name,
               trial->passed   ? "flaky; it passed alone"
               : trial->failed ? "fails alone too"
                               : "gave no result alone");
}

static void judge(const Event *event, void *data)
{
    Appeals *appeals = data;
    Run *run = appeals->run;
    const TestFinished *result = &event->test_finished;
    Record *record = record_of(appeals, result);
    g_autofree char *rounds =
        record->passed_rounds == 0
            ? NULL
            : g_strdup_printf("it failed in %d of %d rounds", record->failed_rounds,
                              record->failed_rounds + record->passed_rounds);
    if (!record->is_judged && rounds != NULL)
        run_notice(run, NOTICE_INFO, "flaky", "%s: flaky; %s", result->name, rounds);
    else if (!record->is_judged && run->settings->recheck)
        recheck(run, result, record);
    record->is_judged = true;

    Event judged = *event;
    g_autofree char *message = NULL;
    if (rounds != NULL || record->is_flaky)
        judged.test_finished = flaky_result(
            result, rounds != NULL ? rounds : "it failed in the run, and then passed alone",
            run->settings->flaky == FLAKY_PASS, &message);
    judged.test_finished.fails_alone = record->fails_alone;
    judged.test_finished.was_held = true;
    run_record(run, &judged);
}

void appeals_judge(Appeals *appeals)
{
    for (size_t i = 0; i < appeals->held->len; i++)
        event_json_parse(appeals->held->pdata[i], strlen(appeals->held->pdata[i]), judge, appeals,
                         NULL);
    run_restate(appeals->run);
}
