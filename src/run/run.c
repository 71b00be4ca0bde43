#include "run/run.h"

#include "base/collections.h"
#include "run/exec.h"
#include "run/finish.h"
#include "run/plan/affected.h"
#include "run/plan/coverage.h"
#include "run/plan/selection.h"
#include "run/plan/shard.h"
#include "run/previous_runs.h"
#include "run/project_targets.h"
#include "run/refusal.h"
#include "run/result/suite_reports.h"
#include "run/slot/pool.h"
#include "run/warm.h"
#include "run/watched.h"
#include "run/work/discover.h"

/* Each part points only to those before it, but for the pool's listener. */
typedef struct {
    RunInfo info;
    StopState stop;
    Recorder recorder;
    Build build;
    PreviousRuns previous;
    Plan plan;
    SlotPool pool;
    Monitors monitors;
    Dispatcher dispatcher;
    Warm *warm; /* may be NULL */
} Run;

static void run_init(Run *run, const RunRequest *request, Purpose purpose)
{
    *run = (Run){run_info_make(request, purpose), .build = {&run->recorder},
                 .dispatcher = {&run->plan, &run->recorder, &run->pool, &run->monitors}};
    recorder_init(&run->recorder, &run->info, &run->stop);
    if (purpose != PURPOSE_EXEC && request->watcher == NULL)
        run->previous = previous_runs_review(run->info.root, run->info.settings->failed);
    run->plan = plan_make(&run->recorder, &run->build, run->previous.rerun);
    run->pool = pool_make(&run->plan, monitors_listener(&run->monitors));
}

static void run_clear(Run *run)
{
    pool_clear(&run->pool);
    monitors_clear(&run->monitors);
    warm_free(run->warm);
    build_clear(&run->build);
    recorder_clear(&run->recorder);
    plan_clear(&run->plan);
    previous_runs_clear(&run->previous);
    g_free(run->stop.reason);
    run_info_clear(&run->info);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* `reports` is NULL in a run that leaves none. */
static bool load_suites(Run *run, SuiteReports *reports, GError **error)
{
    Plan *plan = &run->plan;
    if (!affected_check_flags(plan, error))
        return false;
    if (reports == NULL)
        return plan_load(plan, &run->build, error);
    if (!report_folder_rename(run->recorder.results, &run->info.request->outputs, error) ||
        !coverage_check_flags(&run->info, error) || !plan_load(plan, &run->build, error))
        return false;
    if (run->info.request->replay != NULL)
        return true;
    for (EACH(PlannedSuite, planned, plan->suites))
        if (!suite_reports_add(reports, planned->suite, error))
            return false;
    return coverage_assign(plan, error);
}

/* Builds, discovers and selects. Returns false when the run was stopped. */
static bool prepare(Run *run, SuiteReports *reports)
{
    for (char **sentence = run->previous.notices; *sentence != NULL; sentence++)
        recorder_inform(&run->recorder, "rebuilt", "%s", *sentence);
    const GError *no_rerun = run->previous.no_rerun;
    g_autoptr(GError) error = no_rerun != NULL ? g_error_copy(no_rerun) : NULL;
    if (error == NULL && load_suites(run, reports, &error) && !recorder_must_stop(&run->recorder) &&
        (warm_adopt(run->warm) || pool_open(&run->pool, &error))) {
        plan_fit(&run->plan, run->pool.isolation);
        pool_extend(&run->pool, run->plan.width);
        coverage_choose_copies(&run->plan);
        affected_open(&run->plan, run->previous.failures);
        monitors_start(&run->monitors, &run->pool);
        discover_suites(&run->dispatcher);
        if (run->stop.cause == STOP_NONE)
            plan_select(&run->plan, &error);
    }
    watched_tell_plan(&run->plan);
    if (!recorder_must_stop(&run->recorder) && error != NULL)
        stop_fail(&run->stop, error);
    return run->stop.cause == STOP_NONE;
}

/* For a round of `lanes watch`. Returns false when there is nothing to run after all. */
static bool await_round(Run *run)
{
    if (!warm_await_round(&run->info, &run->dispatcher, &run->warm))
        return false;
    run_start_clock(&run->info);
    run->previous = previous_runs_review(run->info.root, run->info.settings->failed);
    run->plan.rerun = run->previous.rerun;
    return watched_begin(&run->recorder, run->previous.no_rerun);
}

ExitCode run_tests(const RunRequest *request, GError **error)
{
    g_auto(Run) run;
    run_init(&run, request, PURPOSE_RUN);
    if (request->watcher != NULL && !await_round(&run))
        return EXIT_CANCELLED;
    if (!recorder_open_results(&run.recorder, error)) {
        run_record_refusal(*error);
        return EXIT_SETUP;
    }
    g_autoptr(GError) no_state = NULL;
    run_make_state_folder(&run.info, &no_state);
    recorder_push_sink(&run.recorder, &run.previous.sink);
    recorder_start(&run.recorder, no_state);
    g_autoptr(SuiteReports) reports = suite_reports_new(&run.recorder);
    RoundTotals totals = prepare(&run, reports) ? rounds_run(&run.dispatcher) : (RoundTotals){0};
    pool_close(&run.pool);
    monitors_finish(&run.monitors, totals.rounds > 0);
    write_back_finish(run.pool.write_back);
    if (totals.rounds > 0)
        suite_reports_write(reports, totals.unaccounted);
    if (totals.rounds > 0 && run.stop.cause <= STOP_FAILURES)
        project_targets_run(&run.plan);
    build_end_targets(&run.build);
    ExitCode code = finish_run(&run.pool, &totals, &run.monitors.usage.first, error);
    previous_runs_add(&run.previous, &run.plan);
    g_clear_pointer(&totals.worker, worker_free);
    return code;
}

/* As far as the units, for a run that leaves no report. */
static bool prepare_unreported(Run *run, GError **error)
{
    run_make_state_folder(&run->info, NULL);
    if (!run_make_temp_folder(&run->info, error) ||
        (run_executes_tests(&run->info) && !recorder_open_results(&run->recorder, error)))
        return false;
    if (run_finds_affected(&run->info))
        recorder_read_history(&run->recorder);
    if (!prepare(run, NULL))
        return stop_as_error(&run->stop, error);
    if (!run_executes_tests(&run->info))
        pool_close(&run->pool);
    return true;
}

bool run_plan(const RunRequest *request, WeightedUnitTaker take, void *data, GError **error)
{
    g_auto(Run) run;
    run_init(&run, request, PURPOSE_PLAN);
    if (!prepare_unreported(&run, error))
        return false;
    recorder_read_history(&run.recorder);
    bool has_times;
    g_autoptr(GArray) weighted = shard_weigh_units(&run.plan, &has_times);
    return take(weighted, has_times, run.plan.width, data, error);
}

bool run_list(const RunRequest *request, void (*visit)(const Unit *unit, void *data), void *data,
              GError **error)
{
    g_auto(Run) run;
    run_init(&run, request, PURPOSE_LIST);
    if (!prepare_unreported(&run, error))
        return false;
    size_t unaffected = 0;
    for (EACH(const PlannedSuite, planned, run.plan.suites)) {
        for (EACH(const Unit, unit, planned->units))
            visit(unit, data);
        for (EACH(const Unit, unit, planned->unaffected))
            unaffected += unit->tests->len;
    }
    if (unaffected > 0)
        recorder_inform(&run.recorder, "unaffected", "%zu test%s unaffected", unaffected,
                        unaffected == 1 ? " is" : "s are");
    return true;
}

bool run_for_trials(const RunRequest *request, TrialUser use, void *data, GError **error)
{
    g_auto(Run) run;
    run_init(&run, request, PURPOSE_WHY);
    if (!prepare_unreported(&run, error))
        return false;
    recorder_read_history(&run.recorder);
    return use(&run.dispatcher, data, error);
}

int run_exec(const RunRequest *request, char **arguments, GError **error)
{
    g_auto(Run) run;
    run_init(&run, request, PURPOSE_EXEC);
    if (!run_make_temp_folder(&run.info, error) || !pool_open(&run.pool, error))
        return EXIT_SETUP;
    monitors_start(&run.monitors, &run.pool);
    int code = exec_command(&run.dispatcher, arguments, error);
    pool_close(&run.pool);
    write_back_finish(run.pool.write_back);
    return code;
}
