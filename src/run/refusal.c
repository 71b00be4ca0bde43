#include "run/refusal.h"

#include "config/ci.h"
#include "project/workspace.h"
#include "report/folder.h"
#include "report/journal.h"

#include <unistd.h>

void run_record_refusal(const GError *reason)
{
    g_autofree char *root = workspace_root();
    g_autofree char *folder = g_build_filename(root, WORKSPACE_STATE, NULL);
    g_autofree char *id = run_id_new();
    g_autoptr(Journal) journal = access(folder, F_OK) == 0 ? journal_open(folder, id, NULL) : NULL;
    if (journal == NULL)
        return;
    RunStarted started = {id, g_get_real_time(), g_get_host_name(), ""};
    RunFinished finished = {VERDICT_ERROR, error_exit_code(reason), reason->message};
    journal_on_event(&(Event){EVENT_RUN_STARTED, .run_started = started}, journal);
    journal_on_event(&(Event){EVENT_RUN_FINISHED, .run_finished = finished}, journal);
    journal_flush(journal, NULL);
}
void run_retract_reports(const Settings *settings, Shard shard, const Outputs *outputs,
                         const GError *reason)
{
    const char *folder =
        settings->results_folder != NULL ? settings->results_folder : DEFAULT_RESULTS_FOLDER;
    g_autofree char *id = run_id_new();
    g_auto(CiPlace) ci = ci_place(environ, settings->run_key);
    RunStarted started = {
        id,     g_get_real_time(), g_get_host_name(), "", shard.index, shard.count, NULL, ci.run,
        ci.job, ci.attempt};
    g_autoptr(ReportFolder) results =
        report_folder_is_idle(folder, &started) ? report_folder_open(folder, &started, NULL) : NULL;
    if (results == NULL)
        return;
    report_folder_rename(results, outputs, NULL);
    started.results_folder = report_folder_path(results);
    RunFinished finished = {VERDICT_ERROR, error_exit_code(reason), reason->message};
    report_folder_on_event(&(Event){EVENT_RUN_STARTED, .run_started = started}, results);
    report_folder_on_event(&(Event){EVENT_RUN_FINISHED, .run_finished = finished}, results);
    report_folder_finish(results, NULL);
}
