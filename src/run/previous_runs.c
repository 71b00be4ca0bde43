#include "run/previous_runs.h"

#include "base/collections.h"
#include "base/interrupt.h"
#include "project/workspace.h"
#include "report/event_log.h"
#include "run/failed_file.h"

GPtrArray *previous_runs(const char *root, char ***out_notices)
{
    g_autofree char *state_folder = g_build_filename(root, WORKSPACE_STATE, NULL);
    GPtrArray *runs = run_index_list(state_folder);
    *out_notices = run_index_rebuild(runs);
    return runs;
}

/* Takes in the runs that did not do so themselves: those that were killed, and those of earlier
 * versions. What comes before damage in a log counts, but a last log that cannot be read sets
 * `error` and is left out. Returns whether it took in any. */
static bool read_logs(FailedFile *file, const GPtrArray *runs, GError **error)
{
    g_autoptr(GHashTable) known = g_steal_pointer(&file->runs);
    file->runs = table_by_text(NULL);
    bool has_read = false;
    for (EACH(const KnownRun, run, runs)) {
        if (g_hash_table_contains(known, run->id))
            g_hash_table_add(file->runs, g_strdup(run->id));
        if (g_hash_table_contains(known, run->id) || known_run_is_live(run, NULL))
            continue;
        bool is_last = run == runs->pdata[runs->len - 1];
        g_autoptr(RunResults) results = run_results_new();
        if (!event_log_read(run->log, run_results_on_event, results, is_last ? error : NULL) &&
            is_last)
            break;
        failed_file_add(file, run->id, results, NULL);
        has_read = true;
    }
    return has_read || g_hash_table_size(file->runs) < g_hash_table_size(known);
}

static Rerun *take_failures(FailedFile *file, const GError *unread, GError **error)
{
    if (unread != NULL)
        return fail_null(error, error_exit_code(unread),
                         "--failed cannot read the last run, so leave it out: %s", unread->message);
    if (file->last_run == NULL)
        return fail_null(error, EXIT_NO_TESTS,
                         "--failed: no earlier run is on record here; run once without it");
    if (rerun_is_empty(file->rerun))
        return fail_null(
            error, EXIT_NO_TESTS,
            "--failed: no test failed in the last run, %s, and no earlier failure is left",
            file->last_run);
    return g_steal_pointer(&file->rerun);
}

/* What a stale run of `lanes watch` leaves out is the business of the run that replaces it. */
static void gather(Sink *sink, const Delivery *delivery)
{
    if ((delivery->to & TO_STORED) && !interrupt_is_quiet())
        run_results_on_event(delivery->event, ((PreviousRuns *)sink)->results);
    sink_pass_on(sink, delivery);
}

PreviousRuns previous_runs_review(const char *root, bool wants_failures)
{
    g_auto(GStrv) rebuilt = NULL;
    g_autofree char *state_folder = g_build_filename(root, WORKSPACE_STATE, NULL);
    g_auto(FailedFile) file = failed_file_open(state_folder);
    g_autoptr(GPtrArray) runs = previous_runs(root, &rebuilt);
    g_autoptr(GStrvBuilder) notices = g_strv_builder_new();
    g_strv_builder_addv(notices, (const char **)rebuilt);
    g_strv_builder_add_many(notices, file.problem, NULL);
    PreviousRuns previous = {{gather}, run_results_new(), g_strv_builder_end(notices)};
    g_autoptr(GError) unread = NULL;
    if (!read_logs(&file, runs, &unread) || failed_file_save(&file) || file.is_foreign)
        run_index_prune(runs);
    if (wants_failures)
        previous.rerun = take_failures(&file, unread, &previous.no_rerun);
    else
        previous.failures = g_steal_pointer(&file.rerun);
    return previous;
}

void previous_runs_clear(PreviousRuns *previous)
{
    g_strfreev(previous->notices);
    g_clear_pointer(&previous->results, run_results_free);
    g_clear_pointer(&previous->rerun, rerun_free);
    g_clear_pointer(&previous->failures, rerun_free);
    g_clear_error(&previous->no_rerun);
}

void previous_runs_add(PreviousRuns *previous, const Plan *plan)
{
    const RunInfo *info = plan->info;
    if (info->state_folder == NULL)
        return;
    previous->results->is_finished = true;
    previous->results->is_replay = info->request->replay != NULL;
    previous->results->is_void = plan->recorder->stop->cause == STOP_VOID;
    g_autoptr(GHashTable) listings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (EACH(const PlannedSuite, planned, plan->suites))
        if (plan_knows_all_tests(plan, planned) && !interrupt_is_quiet())
            g_hash_table_insert(listings, planned->suite->label,
                                NEW(RerunListing, planned->catalog->tests, planned->unit_of));
    g_auto(FailedFile) file = failed_file_open(info->state_folder);
    failed_file_add(&file, info->id, previous->results, listings);
    failed_file_save(&file);
}
