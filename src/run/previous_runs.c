#include "run/previous_runs.h"

#include "project/workspace.h"
#include "report/event_log.h"

GPtrArray *previous_runs(const char *root, char ***out_notices)
{
    g_autofree char *state_folder = g_build_filename(root, WORKSPACE_STATE, NULL);
    GPtrArray *runs = run_index_list(state_folder);
    *out_notices = run_index_rebuild(runs);
    return runs;
}

static Rerun *find_failures(const GPtrArray *runs, GError **error)
{
    for (size_t i = runs->len; i > 0; i--) {
        const KnownRun *run = runs->pdata[i - 1];
        if (known_run_is_live(run, NULL))
            continue;
        g_autoptr(Rerun) rerun = rerun_new();
        if (!event_log_read(run->log, rerun_on_event, rerun, error)) {
            g_prefix_error(error, "--failed cannot read the last run, so leave it out: ");
            return NULL;
        }
        if (!rerun_has_evidence(rerun))
            continue;
        if (!rerun_is_empty(rerun))
            return g_steal_pointer(&rerun);
        fail(error, EXIT_NO_TESTS, "--failed: no test failed in the last run, %s", run->id);
        return NULL;
    }
    fail(error, EXIT_NO_TESTS, "--failed: no earlier run is on record here; run once without it");
    return NULL;
}

PreviousRuns previous_runs_review(const char *root, bool wants_failures)
{
    PreviousRuns previous = {0};
    g_autoptr(GPtrArray) runs = previous_runs(root, &previous.notices);
    if (wants_failures)
        previous.rerun = find_failures(runs, &previous.no_rerun);
    run_index_prune(runs);
    return previous;
}

void previous_runs_clear(PreviousRuns *previous)
{
    g_strfreev(previous->notices);
    g_clear_pointer(&previous->rerun, rerun_free);
    g_clear_error(&previous->no_rerun);
}
