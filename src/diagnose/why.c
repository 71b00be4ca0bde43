#include "diagnose/why.h"

#include "base/hash.h"
#include "base/text.h"
#include "diagnose/find_suspects.h"
#include "diagnose/output.h"
#include "diagnose/test_lookup.h"
#include "report/console/text.h"
#include "run/subject.h"

/* Bisecting runs about twice what it starts from, and confirming takes its time too. */
#define PARTS_OF_BUDGET 8

typedef struct {
    Run *run;
    Lab *lab;
    int64_t began, budget_usec;
} TrialBudget;

static bool run_trials(const GPtrArray *trials, void *data)
{
    TrialBudget *budget = data;
    return lab_run(budget->lab, trials,
                   budget->budget_usec > 0 ? budget->began + budget->budget_usec : 0);
}

static double budget_left(void *data)
{
    const TrialBudget *budget = data;
    return budget->budget_usec == 0
               ? 1
               : 1 - (double)(run_now(budget->run) - budget->began) / (double)budget->budget_usec;
}

static void tell(const char *line, void *data)
{
    TrialBudget *budget = data;
    g_autofree char *time = text_duration(run_now(budget->run) - budget->began),
                    *shown = text_printable(line, TEXT_LINE);
    run_notice(budget->run, NOTICE_INFO, "experiment", "%7s  %s", time, shown);
}

static bool refuse_blank(const Target *target, const TrialLog *log, GError **error)
{
    const char *reason = ((Trial *)log->trials->pdata[0])->message;
    return fail(error, EXIT_INCOMPLETE, "%s neither passed nor failed%s%s", target->name,
                reason != NULL ? ": " : "", reason != NULL ? reason : "");
}

static const PastResult *find_earlier_failure(const Why *why, Run *run, const Target *target)
{
    const PastRun *past_run = why->past_run;
    const Test *test = target->tests->pdata[0];
    const PastResult *failure = past_run != NULL ? past_run_failure(past_run, target->name) : NULL;
    if (failure == NULL || !g_str_equal(failure->test->method, test->method)) {
        run_notice(run, NOTICE_INFO, "why",
                   "no failure of %s is on record, so lanes tries to provoke one", target->name);
        return NULL;
    }
    g_autofree char *binaries = hash_spelled(subject_of(run, test->suite)->binaries);
    const char *recorded = g_hash_table_lookup(past_run->binaries, failure->test->suite);
    run_notice(run, NOTICE_INFO, "why", "%s failed in run %s%s", target->name, past_run->id,
               recorded != NULL && !g_str_equal(recorded, binaries)
                   ? ", on other binaries than these"
                   : "");
    return failure;
}

static bool diagnose(Why *why, TrialBudget *budget, TrialLog *log, const Target *target,
                     GError **error)
{
    Run *run = budget->run;
    g_auto(Suspects) suspects =
        suspects_new(target->tests->pdata[0],
                     budget->budget_usec > 0 ? budget->budget_usec / PARTS_OF_BUDGET : INT64_MAX);
    find_suspects_in_suite(&suspects, run, budget->lab, target);
    const PastResult *failure = find_earlier_failure(why, run, target);
    if (failure != NULL)
        find_suspects_in_failure(&suspects, run, why->past_run, failure);

    Finding finding = search_cause(log, &suspects, why->may_go_outside,
                                   run->settings->shuffle != 0 ? (uint32_t)run->settings->shuffle
                                                               : g_random_int());
    g_auto(Diagnosis) diagnosis = {target, log, &finding,
                                   failure != NULL ? why->past_run->id : NULL,
                                   run_now(run) - budget->began};
    diagnosis_complete(&diagnosis, run, &suspects, why->may_go_outside);
    output_diagnosis_text(why->text, &diagnosis);
    why->document = output_diagnosis_json(&diagnosis);
    why->code = run->stop == STOP_CANCELLED      ? EXIT_CANCELLED
                : finding.cause == CAUSE_UNKNOWN ? EXIT_INCOMPLETE
                                                 : EXIT_PASSED;
    bisection_clear(&finding.bisection);
    if (run->stop == STOP_VOID)
        return fail(error, EXIT_VOID, "%s, so the experiments show nothing", run->stop_reason);
    if (run->stop == STOP_ERROR)
        return run_stop_as_error(run, error);
    return log->is_over || count_runs(log->alone) > 0 || refuse_blank(target, log, error);
}

static bool try_once(Why *why, TrialBudget *budget, TrialLog *log, const Target *target,
                     GError **error)
{
    g_autoptr(GPtrArray) tests = find_selected_tests(budget->run), others = g_ptr_array_new();
    for (const char *const *word = why->others; *word != NULL; word++) {
        g_auto(Target) other = {0};
        if (!test_lookup_find(*word, tests, ((Test *)target->tests->pdata[0])->suite->label, &other,
                              error))
            return false;
        if (why->trial == TRIAL_LANE && !lab_may_overlap(budget->lab, other.tests->pdata[0]))
            return fail(error, EXIT_USAGE, "a [resource] keeps %s from running beside it",
                        other.name);
        g_ptr_array_extend(others, other.tests, NULL, NULL);
    }
    const PastResult *failure =
        why->past_run != NULL ? past_run_failure(why->past_run, target->name) : NULL;
    Setup setup = {why->trial, others,
                   .pause_usec =
                       search_pause(failure != NULL ? failure->ended - failure->began : 0)};
    Count count = trial_log_repeat(log, setup, 1);
    if (budget->run->stop != STOP_NONE)
        return run_stop_as_error(budget->run, error);
    if (count_runs(count) == 0)
        return refuse_blank(target, log, error);

    const Trial *trial = log->trials->pdata[0];
    g_autofree char *how = setup_describe(&setup);
    ConsoleText out = {why->text};
    console_text_add(&out, STYLE_PLAIN, "%s %s %s", target->name,
                     trial->failed ? "failed" : "passed", how);
    console_text_end_line(&out);
    g_autofree char *detail =
        g_strjoin("\n", trial->message != NULL ? trial->message : "", trial->stack, NULL);
    if (trial->failed)
        console_text_add_block(&out, STYLE_PLAIN, 4, detail);
    why->document = json_pack("{s:i, s:o, s:b, s:o}", "version", 1, "test", json_text(target->name),
                              "failed", trial->failed, "message", json_text(trial->message));
    why->code = trial->failed ? EXIT_FAILED : EXIT_PASSED;
    return true;
}

static bool inquire(Run *run, void *data, GError **error)
{
    Why *why = data;
    const PastResult *failure =
        why->past_run != NULL ? past_run_failure(why->past_run, why->word) : NULL;
    g_autoptr(GPtrArray) tests = find_selected_tests(run);
    g_auto(Target) target = {0};
    if (!test_lookup_find(why->word, tests, failure != NULL ? failure->test->suite : NULL, &target,
                          error))
        return false;
    int width = run->settings->jobs != JOBS_AUTO ? run->width : MIN(run->width, run->cores);
    g_autoptr(Lab) lab = lab_new(run, &target, 1, width);
    TrialBudget budget = {run, lab, run_now(run), why->budget_usec};
    g_auto(TrialLog) log = trial_log_new(
        (TrialRunner){run_trials, budget_left, tell, &budget, run_shares_network(run) ? 1 : width});
    return (why->trial == NO_TRIAL ? diagnose : try_once)(why, &budget, &log, &target, error);
}

bool why_run(Why *why, RunRequest request, GError **error)
{
    request.is_inquiry = true;
    return run_inquiry(&request, inquire, why, error);
}
