/* The results folder: events.jsonl and the reports that are made from it. Errors are
 * EXIT_SETUP, or EXIT_USAGE for a log that cannot be read.
 *
 * A folder that is deleted during the run is made again, with its log, subfolders and kept files:
 * when a batch starts or a file is to be written, and by a flush once no batch runs or a second has
 * passed. */
#pragma once
#include "model/coverage.h"
#include "model/outputs.h"
#include "report/totals.h"

typedef struct ReportFolder ReportFolder;

/* Makes and takes `folder`, or a subfolder named after the run when another run holds it. Marks the
 * reports there incomplete and removes the folders that report_folder_subfolder made for an earlier
 * run. Each shard has names of its own there, and takes only those. */
ReportFolder *report_folder_open(const char *folder, const RunStarted *run, GError **error);

/* Lets go of the folder. Without report_folder_finish, its reports stay incomplete. */
void report_folder_free(ReportFolder *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportFolder, report_folder_free)

/* Gives the reports the user's names once they are finished, and removes what has those now. */
bool report_folder_rename(ReportFolder *results, const Outputs *outputs, GError **error);

/* Reconciles its tools first. Returns what COVERAGE_WRITTEN is to say, which borrows from the
 * results. */
CoverageWritten report_folder_write_coverage(ReportFolder *results, Coverage *coverage);

/* Where that report is to be once the run has finished. */
const char *report_folder_report_path(const ReportFolder *results, OutputKind kind);

/* The absolute path of the folder taken, and whether it is a subfolder of the one asked for. */
const char *report_folder_path(const ReportFolder *results);
bool report_folder_moved(const ReportFolder *results);

/* Whether a run that is no shard would replace the file at the resolved `path` in that folder. */
bool report_folder_would_replace(const char *folder, const char *path);

/* Whether the folder has reports under the names of such a run, and no run holds them. */
bool report_folder_is_idle(const char *folder, const RunStarted *run);

/* Whether the reports in that folder are those of a merge. */
bool report_folder_is_merged(const char *folder);

/* What its reports say so far. */
const Totals *report_folder_totals(const ReportFolder *results);

/* Makes "lane-N" or "attachments" in the folder, marked for the next run to remove, and returns its
 * path. One that somebody else made is used as it is and stays unmarked. */
char *report_folder_subfolder(ReportFolder *results, const char *name, GError **error);

/* The same, out of a folder that exists elsewhere. It keeps its inode. NULL if it cannot be moved.
 */
char *report_folder_move_in(ReportFolder *results, const char *from, const char *name);

/* Has that finished file put back too, as far as descriptors can be spared. */
void report_folder_keep_file(ReportFolder *results, const char *path);

/* An EventSink; `data` is the ReportFolder. Events reach events.jsonl when a buffer fills, and on
 * report_folder_flush. RUN_FINISHED waits for report_folder_finish, so a log that has it belongs to
 * finished reports. */
void report_folder_on_event(const Event *event, void *data);
void report_folder_flush(ReportFolder *results);

/* The first write error since opening, or NULL. */
const GError *report_folder_error(const ReportFolder *results);

/* A report of one suite has been written there. If the next run comes to no test, it removes that.
 */
void report_folder_note_other_report(ReportFolder *results, const char *path);

/* After RUN_FINISHED: puts the reports in place, the summary last. Fails, leaving no report green,
 * if anything could not be written since opening. */
bool report_folder_finish(ReportFolder *results, GError **error);

/* Rebuilds the reports of a killed run from its events, as incomplete. Succeeds and does nothing
 * when the folder is in use, has no log, or its run finished or was rebuilt already. */
bool report_folder_rebuild(const char *folder, const char *suffix, GError **error);
