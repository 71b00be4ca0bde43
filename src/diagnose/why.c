#include "diagnose/why.h"

#include "base/collections.h"
#include "base/hash.h"
#include "base/text.h"
#include "diagnose/find_suspects.h"
#include "diagnose/output.h"
#include "run/plan/polluters.h"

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
    return fail(error, EXIT_NO_TESTS, "%s neither passed nor failed%s%s", target->name,
                reason != NULL ? ": " : "", reason != NULL ? reason : "");
}

/* In that suite, or for NULL in any of the plan's. */
static const PastResult *recorded_failure(const Why *why, const Plan *plan, const char *word,
                                          const Suite *suite)
{
    if (why->past_run == NULL)
        return NULL;
    TABLE_FOREACH(why->past_run->suites, label, past) {
        const PlannedSuite *planned = find_past_suite(plan, why->past_run, label);
        ((PastSuite *)past)->is_ruled_out |=
            planned == NULL || (suite != NULL && planned->suite != suite);
    }
    return past_run_failure(why->past_run, word);
}

static const PastResult *failure_of(const Why *why, const Plan *plan, const Target *target)
{
    const Test *first = target->tests->pdata[0];
    g_autofree char *spelled = target_spell(target->name),
                    *word = g_strconcat(SUITE_SEPARATOR, spelled, NULL);
    /* Its result may have had another name than its discovery. */
    for (const char *const *each = WORDS(word, why->word); *each != NULL; each++) {
        const PastResult *failure = recorded_failure(why, plan, *each, first->suite);
        for (EACH(const Test, test, failure != NULL ? target->tests : NULL))
            if (g_str_equal(failure->test->method, test->method) &&
                g_str_equal(failure->test->class_name, test->class_name))
                return failure;
    }
    return NULL;
}

static void tell_of_record(const Why *why, const Plan *plan, const Target *target,
                           const PastResult *failure)
{
    if (failure == NULL) {
        recorder_inform(plan->recorder, "why",
                        "no failure of %s is on record, so lanes tries to provoke one",
                        target->name);
        return;
    }
    const Test *test = target->tests->pdata[0];
    g_autofree char *binaries = hash_spelled(plan_suite_of(plan, test->suite)->binaries);
    const PastSuite *past = g_hash_table_lookup(why->past_run->suites, failure->test->suite);
    recorder_inform(plan->recorder, "why", "%s failed in run %s%s", target->name, why->past_run->id,
                    past != NULL && past->binaries != NULL && !g_str_equal(past->binaries, binaries)
                        ? ", on other binaries than these"
                        : "");
}

static Ending ending_of(const Plan *plan, const Finding *finding)
{
    Stop stop = plan->recorder->stop->cause;
    if (stop == STOP_CANCELLED)
        return ENDING_CANCELLED;
    if (finding->is_unfinished)
        return stop == STOP_DEADLINE ? ENDING_RUN_TIMEOUT : ENDING_BUDGET;
    return finding->cause == CAUSE_UNKNOWN ? ENDING_NO_RESULTS : ENDING_ANSWER;
}

static void remember_polluters(Diagnosis *diagnosis, const Plan *plan)
{
    const Setup *found = &diagnosis->finding->bisection.found;
    const Test *victim = diagnosis->target->tests->pdata[0];
    if (diagnosis->finding->cause != CAUSE_POLLUTED || found->others->len == 0)
        return;
    bool parts_them = false;
    for (EACH(const Test, test, found->others))
        parts_them |= plan_unit_of(plan, test) != plan_unit_of(plan, victim);
    g_autoptr(GError) error = NULL;
    g_ptr_array_add(
        diagnosis->notes,
        !polluters_remember(plan, victim, found->others, found->kind, &error)
            ? g_strconcat("Later runs will not know of this: ", error->message, NULL)
        : parts_them
            ? g_strdup("From now on a culprit runs last on its host, which hides the fault.")
            : g_strdup("It is in one unit with its culprit, so lanes cannot run that after it."));
}

/* A row whose arguments change from run to run never comes under its old name. */
static bool has_lost_its_row(const Target *target, const TrialLog *log)
{
    const Trial *first = log->trials->pdata[0];
    if (!target->is_row || log->is_over || log->tried->len > 0 || first->message != NULL)
        return false;
    for (EACH(Test, test, first->before))
        if (g_ptr_array_find(target->tests, test, NULL))
            return true;
    return false;
}

static bool diagnose(Why *why, TrialBudget *budget, TrialLog *log, const Target *target,
                     GError **error)
{
    const Plan *plan = budget->plan;
    g_auto(Suspects) suspects =
        suspects_new(target->tests->pdata[0],
                     budget->budget_usec > 0 ? budget->budget_usec / PARTS_OF_BUDGET : INT64_MAX);
    find_suspects_in_suite(&suspects, plan, budget->trials, target);
    const PastResult *failure = failure_of(why, plan, target);
    tell_of_record(why, plan, target, failure);
    if (failure != NULL)
        find_suspects_in_failure(&suspects, plan, why->past_run, failure);

    int shuffle = plan->info->settings->shuffle;
    uint32_t seed = shuffle != 0 ? (uint32_t)shuffle : g_random_int();
    g_auto(Finding) finding = search_cause(log, &suspects, why->may_go_outside, seed);
    if (plan->recorder->stop->cause == STOP_VOID)
        return fail(error, EXIT_VOID, "%s, so the experiments show nothing",
                    plan->recorder->stop->reason);
    if (plan->recorder->stop->cause == STOP_ERROR)
        return stop_as_error(plan->recorder->stop, error);
    if (!log->is_over && count_runs(log->alone) == 0)
        return refuse_blank(target, log, error);

    static const ExitCode codes[] = {[ENDING_ANSWER] = EXIT_PASSED,
                                     [ENDING_BUDGET] = EXIT_INCOMPLETE,
                                     [ENDING_RUN_TIMEOUT] = EXIT_INCOMPLETE,
                                     [ENDING_CANCELLED] = EXIT_CANCELLED,
                                     [ENDING_NO_RESULTS] = EXIT_NO_TESTS};
    g_auto(Diagnosis) diagnosis = {target,
                                   log,
                                   &finding,
                                   failure != NULL ? why->past_run->id : NULL,
                                   run_now(plan->info) - budget->began,
                                   ending_of(plan, &finding)};
    diagnosis_complete(&diagnosis, plan, &suspects, why->may_go_outside);
    remember_polluters(&diagnosis, plan);
    output_diagnosis_text(why->text, &diagnosis);
    why->document = output_diagnosis_json(&diagnosis);
    why->code = codes[diagnosis.ending];
    return true;
}

static bool try_once(Why *why, TrialBudget *budget, TrialLog *log, const Target *target,
                     GError **error)
{
    g_autoptr(GPtrArray) tests = find_selected_tests(budget->plan), others = g_ptr_array_new();
    const Test *test = target->tests->pdata[0];
    for (const char *const *word = why->others; *word != NULL; word++) {
        g_auto(Target) other = {0};
        if (!test_lookup_find(*word, tests, (LookupHints){test->suite}, &other, error))
            return false;
        if (why->trial == TRIAL_LANE && !trials_may_overlap(budget->trials, other.tests->pdata[0]))
            return fail(error, EXIT_USAGE, "a [resource] keeps %s from running beside it",
                        other.name);
        g_ptr_array_extend(others, other.tests, NULL, NULL);
    }
    const PastResult *failure = failure_of(why, budget->plan, target);
    int64_t failure_usec = failure != NULL ? failure->ended - failure->began : 0;
    Setup setup = {why->trial, others, .pause_usec = search_pause(failure_usec)};
    Count count = trial_log_repeat(log, setup, 1);
    if (budget->plan->recorder->stop->cause > STOP_DEADLINE)
        return stop_as_error(budget->plan->recorder->stop, error);
    if (count_runs(count) == 0 && !log->is_over)
        return refuse_blank(target, log, error);
    why->document = output_trial(why->text, target, log->trials->pdata[0]);
    why->code = count.failed > 0 ? EXIT_FAILED : count.passed > 0 ? EXIT_PASSED : EXIT_INCOMPLETE;
    if (count.passed > 0 && polluters_forget(budget->plan, test, others, setup.kind))
        recorder_inform(budget->plan->recorder, "polluter-forgotten",
                        "%s is no longer polluted, so lanes stops running its culprits last",
                        target->name);
    return true;
}

static bool find_target(const Why *why, const Plan *plan, Target *out, GError **error)
{
    const PastResult *failure = recorded_failure(why, plan, why->word, NULL);
    const PlannedSuite *planned =
        failure != NULL ? find_past_suite(plan, why->past_run, failure->test->suite) : NULL;
    bool is_exact =
        failure != NULL && past_result_match(why->past_run, failure, why->word) >= MATCH_NAME;
    LookupHints hints = {planned != NULL ? planned->suite : NULL, is_exact ? failure->test : NULL};
    g_autoptr(GPtrArray) tests = find_selected_tests(plan);
    return test_lookup_find(why->word, tests, hints, out, error);
}

static bool answer(Why *why, TrialBudget *budget, TrialRunner runner, Target *target,
                   GError **error)
{
    g_auto(TrialLog) log = trial_log_new(runner);
    if ((why->trial == NO_TRIAL ? diagnose : try_once)(why, budget, &log, target, error))
        return true;
    if (log.trials->len == 0 || !has_lost_its_row(target, &log))
        return false;
    g_clear_error(error);
    recorder_inform(budget->plan->recorder, "row-gone",
                    "no row is named %s now, so all of its method's rows stand for it",
                    target->name);
    g_free(target->name);
    target->name = test_method_key(target->tests->pdata[0]);
    target->is_row = false;
    return answer(why, budget, runner, target, error);
}

static bool investigate(Dispatcher *dispatcher, void *data, GError **error)
{
    const Plan *plan = dispatcher->plan;
    Why *why = data;
    g_auto(Target) target = {0};
    if (!find_target(why, plan, &target, error))
        return false;
    int width =
        plan->info->settings->jobs != JOBS_AUTO ? plan->width : MIN(plan->width, plan->info->cores);
    g_autoptr(Trials) trials = trials_new(dispatcher, &target, 1, width);
    TrialBudget budget = {plan, trials, run_now(plan->info), why->budget_usec};
    TrialRunner runner = {run_trials, budget_left, tell, &budget,
                          plan->isolation.shares_network ? 1 : width};
    return answer(why, &budget, runner, &target, error);
}

bool why_run(Why *why, RunRequest request, GError **error)
{
    return run_for_trials(&request, investigate, why, error);
}
