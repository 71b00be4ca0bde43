#include "diagnose/inquiry.h"

#include "base/hash.h"
#include "base/text.h"
#include "diagnose/naming.h"
#include "diagnose/scene.h"
#include "diagnose/telling.h"
#include "report/console/text.h"
#include "run/subject.h"

/* Bisecting runs about twice what it starts from, and confirming takes its time too. */
#define PARTS_OF_BUDGET 8

typedef struct {
    Run *run;
    Lab *lab;
    int64_t began, budget_usec;
} Bench;

static bool run_trials(const GPtrArray *trials, void *data)
{
    Bench *bench = data;
    return lab_run(bench->lab, trials,
                   bench->budget_usec > 0 ? bench->began + bench->budget_usec : 0);
}

static double budget_left(void *data)
{
    const Bench *bench = data;
    return bench->budget_usec == 0
               ? 1
               : 1 - (double)(run_now(bench->run) - bench->began) / (double)bench->budget_usec;
}

static void tell(const char *line, void *data)
{
    Bench *bench = data;
    g_autofree char *time = text_duration(run_now(bench->run) - bench->began),
                    *shown = text_printable(line, TEXT_LINE);
    run_notice(bench->run, NOTICE_INFO, "experiment", "%7s  %s", time, shown);
}

static bool refuse_blank(const Target *target, const Series *series, GError **error)
{
    const char *reason = ((Trial *)series->trials->pdata[0])->message;
    return fail(error, EXIT_INCOMPLETE, "%s neither passed nor failed%s%s", target->name,
                reason != NULL ? ": " : "", reason != NULL ? reason : "");
}

static const Deed *recall_failure(const Inquiry *inquiry, Run *run, const Target *target)
{
    const Record *record = inquiry->record;
    const Test *test = target->tests->pdata[0];
    const Deed *failure = record != NULL ? record_failure(record, target->name) : NULL;
    if (failure == NULL || !g_str_equal(failure->test->method, test->method)) {
        run_notice(run, NOTICE_INFO, "why",
                   "no failure of %s is on record, so lanes tries to provoke one", target->name);
        return NULL;
    }
    g_autofree char *binaries = hash_spelled(subject_of(run, test->suite)->binaries);
    const char *recorded = g_hash_table_lookup(record->binaries, failure->test->suite);
    run_notice(run, NOTICE_INFO, "why", "%s failed in run %s%s", target->name, record->id,
               recorded != NULL && !g_str_equal(recorded, binaries)
                   ? ", on other binaries than these"
                   : "");
    return failure;
}

static bool diagnose(Inquiry *inquiry, Bench *bench, Series *series, const Target *target,
                     GError **error)
{
    Run *run = bench->run;
    g_auto(Suspects) suspects =
        suspects_new(target->tests->pdata[0],
                     bench->budget_usec > 0 ? bench->budget_usec / PARTS_OF_BUDGET : INT64_MAX);
    scene_add_tests(&suspects, run, bench->lab, target);
    const Deed *failure = recall_failure(inquiry, run, target);
    if (failure != NULL)
        scene_add_failure(&suspects, run, inquiry->record, failure);

    Finding finding = search_cause(series, &suspects, inquiry->may_go_outside,
                                   run->settings->shuffle != 0 ? (uint32_t)run->settings->shuffle
                                                               : g_random_int());
    g_auto(Diagnosis) diagnosis = {target, series, &finding,
                                   failure != NULL ? inquiry->record->id : NULL,
                                   run_now(run) - bench->began};
    diagnosis_complete(&diagnosis, run, &suspects, inquiry->may_go_outside);
    telling_append(inquiry->text, &diagnosis);
    inquiry->document = telling_json(&diagnosis);
    inquiry->code = run->stop == STOP_CANCELLED      ? EXIT_CANCELLED
                    : finding.cause == CAUSE_UNKNOWN ? EXIT_INCOMPLETE
                                                     : EXIT_PASSED;
    hunt_clear(&finding.hunt);
    if (run->stop == STOP_VOID)
        return fail(error, EXIT_VOID, "%s, so the experiments show nothing", run->stop_reason);
    if (run->stop == STOP_ERROR)
        return run_stop_as_error(run, error);
    return series->is_over || count_runs(series->alone) > 0 || refuse_blank(target, series, error);
}

static bool try_once(Inquiry *inquiry, Bench *bench, Series *series, const Target *target,
                     GError **error)
{
    g_autoptr(GPtrArray) tests = scene_selected(bench->run), others = g_ptr_array_new();
    for (const char *const *word = inquiry->others; *word != NULL; word++) {
        g_auto(Target) other = {0};
        if (!naming_find(*word, tests, ((Test *)target->tests->pdata[0])->suite->label, &other,
                         error))
            return false;
        if (inquiry->trial == TRIAL_LANE && !lab_may_overlap(bench->lab, other.tests->pdata[0]))
            return fail(error, EXIT_USAGE, "a [resource] keeps %s from running beside it",
                        other.name);
        g_ptr_array_extend(others, other.tests, NULL, NULL);
    }
    const Deed *failure =
        inquiry->record != NULL ? record_failure(inquiry->record, target->name) : NULL;
    Setup setup = {inquiry->trial, others,
                   .pause_usec =
                       search_pause(failure != NULL ? failure->ended - failure->began : 0)};
    Count count = series_repeat(series, setup, 1);
    if (bench->run->stop != STOP_NONE)
        return run_stop_as_error(bench->run, error);
    if (count_runs(count) == 0)
        return refuse_blank(target, series, error);

    const Trial *trial = series->trials->pdata[0];
    g_autofree char *how = setup_describe(&setup);
    ConsoleText out = {inquiry->text};
    console_text_add(&out, STYLE_PLAIN, "%s %s %s", target->name,
                     trial->failed ? "failed" : "passed", how);
    console_text_end_line(&out);
    g_autofree char *detail =
        g_strjoin("\n", trial->message != NULL ? trial->message : "", trial->stack, NULL);
    if (trial->failed)
        console_text_add_block(&out, STYLE_PLAIN, 4, detail);
    inquiry->document =
        json_pack("{s:i, s:o, s:b, s:o}", "version", 1, "test", json_text(target->name), "failed",
                  trial->failed, "message", json_text(trial->message));
    inquiry->code = trial->failed ? EXIT_FAILED : EXIT_PASSED;
    return true;
}

static bool inquire(Run *run, void *data, GError **error)
{
    Inquiry *inquiry = data;
    const Deed *failure =
        inquiry->record != NULL ? record_failure(inquiry->record, inquiry->word) : NULL;
    g_autoptr(GPtrArray) tests = scene_selected(run);
    g_auto(Target) target = {0};
    if (!naming_find(inquiry->word, tests, failure != NULL ? failure->test->suite : NULL, &target,
                     error))
        return false;
    int width = run->settings->jobs != JOBS_AUTO ? run->width : MIN(run->width, run->cores);
    g_autoptr(Lab) lab = lab_new(run, &target, 1, width);
    Bench bench = {run, lab, run_now(run), inquiry->budget_usec};
    g_auto(Series) series = series_new(
        (Apparatus){run_trials, budget_left, tell, &bench, run_shares_network(run) ? 1 : width});
    return (inquiry->trial == NO_TRIAL ? diagnose : try_once)(inquiry, &bench, &series, &target,
                                                              error);
}

bool inquiry_run(Inquiry *inquiry, RunRequest request, GError **error)
{
    request.is_inquiry = true;
    return run_inquiry(&request, inquire, inquiry, error);
}
