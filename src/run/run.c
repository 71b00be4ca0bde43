#include "run/run.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "lane/limits.h"
#include "project/workspace.h"
#include "run/crew.h"
#include "run/dispatcher.h"
#include "run/ending.h"
#include "run/exec.h"
#include "run/gathering.h"
#include "run/guard.h"
#include "run/meter.h"
#include "run/past.h"
#include "run/plan.h"
#include "run/premises.h"
#include "run/project_targets.h"
#include "run/refusal.h"
#include "run/rounds.h"
#include "run/share.h"
#include "run/suite_reports.h"

#include <unistd.h>

static void run_init(Run *run, const RunRequest *request, int console_fd)
{
    const Settings *settings = &request->config->settings;
    int cores = cores_usable();
    *run = (Run){.request = request,
                 .settings = settings,
                 .id = run_id_new(),
                 .started = g_get_monotonic_time(),
                 .cancel_fd = interrupt_watch(),
                 .cores = cores,
                 .width = request->replay != NULL       ? request->replay->lane
                          : settings->jobs != JOBS_AUTO ? settings->jobs
                                                        : cores,
                 .root = workspace_root(),
                 .console = console_new(console_fd, request->outputs.verbosity),
                 .suites = g_ptr_array_new_with_free_func((GDestroyNotify)suite_free),
                 .subjects = g_ptr_array_new_with_free_func((GDestroyNotify)subject_free),
                 .stations = g_ptr_array_new(),
                 .meter = meter_new(),
                 .changed_files = g_ptr_array_new()};
    if (settings->run_timeout_usec > 0)
        interrupt_after(settings->run_timeout_usec);
}

static void run_clear(Run *run)
{
    stations_close(run);
    g_clear_pointer(&run->project_targets, project_targets_free);
    g_clear_pointer(&run->crew, crew_free);
    g_clear_pointer(&run->gathering, gathering_free);
    g_clear_pointer(&run->results, report_folder_free);
    if (run->throwaway != NULL)
        tree_remove(run->throwaway);
    /* A slow reader of the console holds up neither a build nor `lanes wait`. */
    g_clear_pointer(&run->lock, lock_free);
    g_clear_pointer(&run->journal, journal_free);
    g_clear_pointer(&run->rerun, rerun_free);
    g_clear_pointer(&run->history, history_free);
    g_clear_pointer(&run->advice, advice_free);
    console_free(run->console);
    scheduler_free(run->scheduler);
    g_clear_pointer(&run->admission, admission_free);
    meter_free(run->meter);
    g_ptr_array_unref(run->stations);
    g_ptr_array_unref(run->changed_files);
    g_ptr_array_unref(run->subjects);
    g_ptr_array_unref(run->suites);
    g_clear_pointer(&run->mounts, g_array_unref);
    g_clear_pointer(&run->dotnet, dotnet_free);
    g_clear_pointer(&run->servers, g_hash_table_unref);
    for (size_t i = 0; i < MAX_SERVICES; i++)
        g_free(run->supplies[i].ended_by);
    g_strfreev(run->reserved);
    g_free(run->throwaway);
    g_free(run->state_folder);
    g_free(run->root);
    g_free(run->stop_reason);
    g_free(run->id);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* What a run learns of earlier ones before it has reports of its own. */
typedef struct {
    char **news;
    GError *no_rerun; /* why --failed selects nothing */
} Past;

static void past_clear(Past *past)
{
    g_strfreev(past->news);
    g_clear_error(&past->no_rerun);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Past, past_clear)

static Past look_back(Run *run)
{
    Past past = {0};
    g_autoptr(GPtrArray) runs = past_runs(run->root, &past.news);
    if (run->settings->failed)
        run->rerun = past_failures(runs, &past.no_rerun);
    run_index_prune(runs);
    return past;
}

static bool load(Run *run, SuiteReports **out_reports, GError **error)
{
    if (out_reports == NULL)
        return subjects_load(run, error) && project_targets_configure(run, error);
    return report_folder_rename(run->results, &run->request->outputs, error) &&
           gathering_check(run, error) && subjects_load(run, error) &&
           project_targets_configure(run, error) &&
           (*out_reports = suite_reports_plan(run, error)) != NULL && gathering_start(run, error);
}

/* Builds, discovers and selects. Returns false when the run was stopped. `out_reports` is
 * for a run that is reported. */
static bool prepare(Run *run, Past *past, SuiteReports **out_reports)
{
    for (char **sentence = past->news; *sentence != NULL; sentence++)
        run_notice(run, NOTICE_INFO, "rebuilt", "%s", *sentence);
    g_autoptr(GError) error = g_steal_pointer(&past->no_rerun);
    if (error == NULL && load(run, out_reports, &error) && !run_must_stop(run) &&
        stations_open(run, &error)) {
        gathering_shield(run);
        run->load = load_sample();
        guard_start(run);
        project_targets_identify(run);
        plan_width(run);
        dispatch_discovery(run);
        if (run->stop == STOP_NONE)
            plan_units(run, &error);
    }
    if (!run_must_stop(run) && error != NULL)
        run_fail(run, error);
    return run->stop == STOP_NONE;
}

static bool open_reports(Run *run, GError **error)
{
    const RunRequest *request = run->request;
    const char *folder = run->settings->results_folder != NULL ? run->settings->results_folder
                                                               : DEFAULT_RESULTS_FOLDER;
    g_autofree char *here = g_get_current_dir();
    RunStarted started = {run->id,
                          g_get_real_time() - run_now(run),
                          g_get_host_name(),
                          "",
                          request->shard.index,
                          request->shard.count,
                          request->queue_key,
                          request->ci.run,
                          request->ci.job,
                          request->ci.attempt,
                          .replays = request->replay != NULL,
                          .options = request->rerun_options,
                          .folder = here};
    run->results = report_folder_open(folder, &started, error);
    if (run->results == NULL)
        return false;
    g_autoptr(GError) no_history = NULL;
    g_autoptr(GError) no_journal = NULL;
    run->state_folder = workspace_state_folder(run->root, &no_history);
    if (run->state_folder != NULL) {
        run->journal = journal_open(run->state_folder, run->id, &no_journal);
        /* A replay is an experiment, which says nothing about the suite's times or flakes. */
        run->history =
            request->replay == NULL ? history_open(run->state_folder, &no_history) : NULL;
    }
    run->advice = advice_new();
    run->is_reported = true;

    started.results_folder = report_folder_path(run->results);
    run_emit(run, &(Event){EVENT_RUN_STARTED, .run_started = started});
    g_autofree char *shown = path_for_display(started.results_folder);
    if (report_folder_moved(run->results))
        run_notice(run, NOTICE_INFO, "results-moved",
                   "another run is using the results folder, so this one writes to %s", shown);
    if (no_history != NULL)
        run_notice(run, NOTICE_WARNING, "history", "%s\nThe tests run without a history%s.",
                   no_history->message,
                   run->state_folder == NULL ? ", and unknown to `lanes wait` and --failed" : "");
    if (no_journal != NULL)
        run_notice(run, NOTICE_WARNING, "journal",
                   "%s\n`lanes status`, `lanes wait` and --failed will not know of this run.",
                   no_journal->message);
    run_flush(run);
    return true;
}

ExitCode run_tests(const RunRequest *request, GError **error)
{
    g_auto(Run) run;
    run_init(&run, request, STDOUT_FILENO);
    g_auto(Past) past = look_back(&run);
    if (!open_reports(&run, error)) {
        run_record_refusal(*error);
        return EXIT_SETUP;
    }
    g_autoptr(SuiteReports) reports = NULL;
    if (prepare(&run, &past, &reports) && request->queue != NULL)
        crew_join(&run);
    if (run.stop == STOP_NONE || run.crew != NULL) {
        rounds_run(&run);
    }
    stations_close(&run);
    guard_finish(&run);
    gathering_finish(&run);
    suite_reports_write(&run, reports);
    project_targets_finish(&run);
    return run_end(&run, error);
}

/* As far as the units, with no report. */
static bool look_only(Run *run, GError **error)
{
    run->state_folder = workspace_state_folder(run->root, NULL);
    if ((run->throwaway = g_dir_make_tmp("lanes-XXXXXX", error)) == NULL)
        return false;
    g_auto(Past) past = look_back(run);
    if (!prepare(run, &past, NULL))
        return run_stop_as_error(run, error);
    stations_close(run);
    return true;
}

bool run_survey(const RunRequest *request, ParcelTaker take, void *data, GError **error)
{
    g_auto(Run) run;
    run_init(&run, request, STDERR_FILENO);
    run.is_survey = true;
    if (!look_only(&run, error))
        return false;
    run.history = run.state_folder != NULL ? history_open(run.state_folder, NULL) : NULL;
    bool has_times;
    g_autoptr(GArray) parcels = share_parcels(&run, &has_times);
    return take(parcels, has_times, run.width, data, error);
}

bool run_list(const RunRequest *request, void (*visit)(const Unit *unit, void *data), void *data,
              GError **error)
{
    g_auto(Run) run;
    run_init(&run, request, STDERR_FILENO);
    if (!look_only(&run, error))
        return false;
    for (size_t s = 0; s < run.subjects->len; s++) {
        const Subject *subject = run.subjects->pdata[s];
        for (size_t i = 0; i < subject->units->len; i++)
            visit(subject->units->pdata[i], data);
    }
    return true;
}

bool run_inquiry(const RunRequest *request, bool (*inquire)(Run *run, void *data, GError **error),
                 void *data, GError **error)
{
    g_auto(Run) run;
    run_init(&run, request, STDERR_FILENO);
    run.state_folder = workspace_state_folder(run.root, NULL);
    if ((run.throwaway = g_dir_make_tmp("lanes-XXXXXX", error)) == NULL ||
        (run.results = report_folder_open(run.throwaway, &(RunStarted){run.id}, error)) == NULL)
        return false;
    g_auto(Past) past = look_back(&run);
    if (!prepare(&run, &past, NULL))
        return run_stop_as_error(&run, error);
    /* For its times. It is never committed. */
    run.history = run.state_folder != NULL ? history_open(run.state_folder, NULL) : NULL;
    return inquire(&run, data, error);
}

int run_exec(const RunRequest *request, char **arguments, GError **error)
{
    g_auto(Run) run;
    run_init(&run, request, STDERR_FILENO);
    if ((run.throwaway = g_dir_make_tmp("lanes-XXXXXX", error)) == NULL ||
        !stations_open(&run, error))
        return EXIT_SETUP;
    return exec_command(&run, arguments, error);
}
