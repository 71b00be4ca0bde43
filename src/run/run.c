#include "run/run.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "lane/cores.h"
#include "project/workspace.h"
#include "run/dispatcher.h"
#include "run/ending.h"
#include "run/plan.h"
#include "run/station.h"

#include <unistd.h>

/* It sorts by time, and is safe as the name of a folder. */
static char *new_run_id(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    return g_strdup_printf("%s-%06x", time, g_random_int() & 0xFFFFFFU);
}

static void run_init(Run *run, const RunRequest *request, int console_fd)
{
    const Settings *settings = &request->config->settings;
    int cores = cores_usable();
    *run = (Run){.request = request,
                 .settings = settings,
                 .id = new_run_id(),
                 .started = g_get_monotonic_time(),
                 .cancel_fd = interrupt_watch(),
                 .cores = cores,
                 .width = settings->jobs != JOBS_AUTO ? settings->jobs : cores,
                 .root = workspace_root(),
                 .console = console_new(console_fd, settings->verbose),
                 .suites = g_ptr_array_new_with_free_func((GDestroyNotify)suite_free),
                 .subjects = g_ptr_array_new_with_free_func((GDestroyNotify)subject_free),
                 .stations = g_ptr_array_new()};
}

static void run_clear(Run *run)
{
    stations_close(run);
    if (run->throwaway != NULL)
        tree_remove(run->throwaway);
    g_clear_pointer(&run->results, results_free);
    g_clear_pointer(&run->history, history_free);
    g_clear_pointer(&run->advice, advice_free);
    console_free(run->console);
    scheduler_free(run->scheduler);
    g_ptr_array_unref(run->stations);
    g_ptr_array_unref(run->subjects);
    g_ptr_array_unref(run->suites);
    g_clear_pointer(&run->mounts, g_array_unref);
    g_clear_pointer(&run->dotnet, dotnet_free);
    g_free(run->throwaway);
    g_free(run->state_folder);
    g_free(run->root);
    g_free(run->stop_reason);
    g_free(run->id);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* Builds, discovers and selects. Returns false when the run was stopped. */
static bool prepare(Run *run)
{
    g_autoptr(GError) error = NULL;
    if (subjects_load(run, &error) && !run_must_stop(run) && stations_open(run, &error)) {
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
    const char *folder = run->settings->results_folder;
    run->results = results_open(folder != NULL ? folder : "TestResults", run->id, error);
    if (run->results == NULL)
        return false;
    g_autoptr(GError) problem = NULL;
    run->state_folder = workspace_state_folder(run->root, &problem);
    run->history = run->state_folder == NULL ? NULL : history_open(run->state_folder, &problem);
    run->advice = advice_new();

    RunStarted started = {run->id, g_get_real_time() - run_now(run), g_get_host_name(),
                          results_folder(run->results)};
    run_emit(run, &(Event){EVENT_RUN_STARTED, .run_started = started});
    g_autofree char *shown = path_for_display(started.results_folder);
    if (results_moved(run->results))
        run_notice(run, NOTICE_INFO, "results-moved",
                   "another run is using the results folder, so this one writes to %s", shown);
    if (problem != NULL)
        run_notice(run, NOTICE_WARNING, "history", "%s\nThe tests run without a history.",
                   problem->message);
    results_flush(run->results);
    return true;
}

ExitCode run_tests(const RunRequest *request, GError **error)
{
    g_auto(Run) run;
    run_init(&run, request, STDOUT_FILENO);
    if (!open_reports(&run, error))
        return EXIT_SETUP;
    if (prepare(&run)) {
        plan_schedule(&run);
        dispatch_tests(&run);
    }
    stations_close(&run);
    return run_end(&run, error);
}

bool run_list(const RunRequest *request, void (*visit)(const Unit *unit, void *data), void *data,
              GError **error)
{
    g_auto(Run) run;
    run_init(&run, request, STDERR_FILENO);
    run.state_folder = workspace_state_folder(run.root, NULL);
    if ((run.throwaway = g_dir_make_tmp("lanes-XXXXXX", error)) == NULL)
        return false;
    if (!prepare(&run))
        return fail(error,
                    run.stop == STOP_ERROR       ? run.error_code
                    : run.stop == STOP_CANCELLED ? EXIT_CANCELLED
                                                 : EXIT_INCOMPLETE,
                    "%s", run.stop_reason);
    stations_close(&run);
    for (size_t s = 0; s < run.subjects->len; s++) {
        const Subject *subject = run.subjects->pdata[s];
        for (size_t i = 0; i < subject->units->len; i++)
            visit(subject->units->pdata[i], data);
    }
    return true;
}
