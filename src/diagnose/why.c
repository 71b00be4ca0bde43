#include "diagnose/why.h"

#include "base/hash.h"
#include "base/text.h"
#include "diagnose/find_suspects.h"
#include "diagnose/output.h"
#include "report/console/text.h"

/* Bisecting runs about twice what it starts from, and confirming takes its time too. */
#define PARTS_OF_BUDGET 8

typedef struct {
    const Plan *plan;
    Trials *trials;
    int64_t began, budget_usec;
} TrialBudget;

static bool run_trials(const GPtrArray *list, void *data)
{
    TrialBudget *budget = data;
    return trials_run(budget->trials, list,
                      budget->budget_usec > 0 ? budget->began + budget->budget_usec : 0);
}

static double budget_left(void *data)
{
    const TrialBudget *budget = data;
    return budget->budget_usec == 0 ? 1
                                    : 1 - (double)(run_now(budget->plan->info) - budget->began) /
                                              (double)budget->budget_usec;
}

static void tell(const char *line, void *data)
{
    TrialBudget *budget = data;
    g_autofree char *time = text_duration(run_now(budget->plan->info) - budget->began),
                    *shown = text_printable(line, TEXT_LINE);
    recorder_inform(budget->plan->recorder, "experiment", "%7s  %s", time, shown);
}

static bool refuse_blank(const Target *target, const TrialLog *log, GError **error)
{
    const char *reason = ((Trial *)log->trials->pdata[0])->message;
    return fail(error, EXIT_INCOMPLETE, "%s neither passed nor failed%s%s", target->name,
                reason != NULL ? ": " : "", reason != NULL ? reason : "");
}

static const PastResult *find_earlier_failure(const Why *why, const Plan *plan,
                                              const Target *target)
{
    const PastRun *past_run = why->past_run;
    const Test *test = target->tests->pdata[0];
    const PastResult *failure = past_run_failure(past_run, target->name);
    if (failure == NULL || !g_str_equal(failure->test->method, test->method)) {
        recorder_inform(plan->recorder, "why",
                        "no failure of %s is on record, so lanes tries to provoke one",
                        target->name);
        return NULL;
    }
    g_autofree char *binaries = hash_spelled(plan_suite_of(plan, test->suite)->binaries);
    const char *recorded = g_hash_table_lookup(past_run->binaries, failure->test->suite);
    recorder_inform(plan->recorder, "why", "%s failed in run %s%s", target->name, past_run->id,
                    recorded != NULL && !g_str_equal(recorded, binaries)
                        ? ", on other binaries than these"
                        : "");
    return failure;
}

static bool diagnose(Why *why, TrialBudget *budget, TrialLog *log, const Target *target,
                     GError **error)
{
    const Plan *plan = budget->plan;
    g_auto(Suspects) suspects =
        suspects_new(target->tests->pdata[0],
                     budget->budget_usec > 0 ? budget->budget_usec / PARTS_OF_BUDGET : INT64_MAX);
    find_suspects_in_suite(&suspects, plan, budget->trials, target);
    const PastResult *failure = find_earlier_failure(why, plan, target);
    if (failure != NULL)
        find_suspects_in_failure(&suspects, plan, why->past_run, failure);

    int shuffle = plan->info->settings->shuffle;
    uint32_t seed = shuffle != 0 ? (uint32_t)shuffle : g_random_int();
    Finding finding = search_cause(log, &suspects, why->may_go_outside, seed);
    g_auto(Diagnosis) diagnosis = {target, log, &finding,
                                   failure != NULL ? why->past_run->id : NULL,
                                   run_now(plan->info) - budget->began};
    diagnosis_complete(&diagnosis, plan, &suspects, why->may_go_outside);
    output_diagnosis_text(why->text, &diagnosis);
    why->document = output_diagnosis_json(&diagnosis);
    why->code = plan->recorder->stop->cause == STOP_CANCELLED ? EXIT_CANCELLED
                : finding.cause == CAUSE_UNKNOWN              ? EXIT_INCOMPLETE
                                                              : EXIT_PASSED;
    bisection_clear(&finding.bisection);
    if (plan->recorder->stop->cause == STOP_VOID)
        return fail(error, EXIT_VOID, "%s, so the experiments show nothing",
                    plan->recorder->stop->reason);
    if (plan->recorder->stop->cause == STOP_ERROR)
        return stop_as_error(plan->recorder->stop, error);
    return log->is_over || count_runs(log->alone) > 0 || refuse_blank(target, log, error);
}

static bool try_once(Why *why, TrialBudget *budget, TrialLog *log, const Target *target,
                     GError **error)
{
    g_autoptr(GPtrArray) tests = find_selected_tests(budget->plan), others = g_ptr_array_new();
    for (const char *const *word = why->others; *word != NULL; word++) {
        g_auto(Target) other = {0};
        if (!test_lookup_find(*word, tests, ((Test *)target->tests->pdata[0])->suite->label, &other,
                              error))
            return false;
        if (why->trial == TRIAL_LANE && !trials_may_overlap(budget->trials, other.tests->pdata[0]))
            return fail(error, EXIT_USAGE, "a [resource] keeps %s from running beside it",
                        other.name);
        g_ptr_array_extend(others, other.tests, NULL, NULL);
    }
    const PastResult *failure = past_run_failure(why->past_run, target->name);
    int64_t failure_usec = failure != NULL ? failure->ended - failure->began : 0;
    Setup setup = {why->trial, others, .pause_usec = search_pause(failure_usec)};
    Count count = trial_log_repeat(log, setup, 1);
    if (budget->plan->recorder->stop->cause != STOP_NONE)
        return stop_as_error(budget->plan->recorder->stop, error);
    if (count_runs(count) == 0)
        return refuse_blank(target, log, error);

    const Trial *trial = log->trials->pdata[0];
    g_autofree char *how = setup_describe(&setup);
    ConsoleText out = {why->text};
    console_text_add_line(&out, STYLE_PLAIN, "%s %s %s", target->name,
                          trial->failed ? "failed" : "passed", how);
    g_autofree char *detail =
        g_strjoin("\n", trial->message != NULL ? trial->message : "", trial->stack, NULL);
    if (trial->failed)
        console_text_add_block(&out, STYLE_PLAIN, 4, detail);
    why->document = json_pack("{s:i, s:o, s:b, s:o}", "version", 1, "test", json_text(target->name),
                              "failed", trial->failed, "message", json_text(trial->message));
    why->code = trial->failed ? EXIT_FAILED : EXIT_PASSED;
    return true;
}

static bool investigate(Dispatcher *dispatcher, void *data, GError **error)
{
    const Plan *plan = dispatcher->plan;
    Why *why = data;
    const PastResult *failure = past_run_failure(why->past_run, why->word);
    g_autoptr(GPtrArray) tests = find_selected_tests(plan);
    g_auto(Target) target = {0};
    if (!test_lookup_find(why->word, tests, failure != NULL ? failure->test->suite : NULL, &target,
                          error))
        return false;
    int width =
        plan->info->settings->jobs != JOBS_AUTO ? plan->width : MIN(plan->width, plan->info->cores);
    g_autoptr(Trials) trials = trials_new(dispatcher, &target, 1, width);
    TrialBudget budget = {plan, trials, run_now(plan->info), why->budget_usec};
    g_auto(TrialLog) log = trial_log_new((TrialRunner){run_trials, budget_left, tell, &budget,
                                                       plan->isolation.shares_network ? 1 : width});
    return (why->trial == NO_TRIAL ? diagnose : try_once)(why, &budget, &log, &target, error);
}

bool why_run(Why *why, RunRequest request, GError **error)
{
    return run_for_trials(&request, investigate, why, error);
}
