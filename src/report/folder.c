#include "report/folder.h"

#include "base/collections.h"
#include "base/files.h"
#include "formats/event_json.h"
#include "model/coverage_tools.h"
#include "report/cobertura.h"
#include "report/coverage_files.h"
#include "report/custom_names.h"
#include "report/deleted_files.h"
#include "report/earlier_step.h"
#include "report/event_log.h"
#include "report/other_reports.h"
#include "report/report_set.h"
#include "report/spool.h"
#include "report/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Kept files may take one in this many of the descriptors that the process can have. */
    KEPT_FILES_SHARE = 8,
    MAX_KEPT_FILES = 4096,
};

typedef struct {
    char *path;
    int fd;
} KeptFile;

struct ReportFolder {
    char *folder, *suffix;
    GString *first_line; /* RUN_STARTED */
    bool moved;
    int lock;
    GError *error; /* shared by every spool */
    Spool *log;
    GString *last_line; /* RUN_FINISHED, until the reports are written */
    Totals *totals;
    ReportSet *reports;
    CustomNames custom_names;
    char *earlier_step;     /* the subfolder that its reports went to; may be NULL */
    char *earlier_reports;  /* the other reports of the run before; may be NULL */
    GHashTable *subfolders; /* their paths */
    GArray *kept_files;
    int64_t running_batches;
    bool is_lost; /* it was deleted, and another run has the new one */
};

static void kept_file_clear(void *data)
{
    KeptFile *file = data;
    g_free(file->path);
    fd_close(&file->fd);
}

static ReportLocation place_of(const ReportFolder *results)
{
    return (ReportLocation){results->folder, results->suffix};
}

static char *lock_path(ReportLocation location)
{
    return location.suffix[0] == '\0'
               ? g_strdup(location.folder)
               : g_strconcat(location.folder, "/.lanes-lock", location.suffix, NULL);
}

/* A descriptor that holds the place, or -1 with errno set: EWOULDBLOCK when it is in use. */
static int lock_place(ReportLocation location)
{
    g_autofree char *path = lock_path(location);
    int fd = location.suffix[0] == '\0'
                 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                 : open(path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0)
        fd_close(&fd);
    return fd;
}

static bool take(ReportFolder *results, const char *folder)
{
    g_free(results->folder);
    results->folder = path_resolve(folder);
    if (g_mkdir_with_parents(results->folder, 0777) == 0)
        results->lock = lock_place(place_of(results));
    return results->lock >= 0;
}

static bool take_folder(ReportFolder *results, const char *folder, const char *run_id,
                        GError **error)
{
    g_autofree char *subfolder = g_build_filename(folder, run_id, NULL);
    if (take(results, folder))
        return true;
    results->moved = errno == EWOULDBLOCK;
    if (results->moved && take(results, subfolder))
        return true;
    return fail(error, EXIT_SETUP,
                "cannot use %s for the results: %s; choose another --results-directory",
                results->folder, g_strerror(errno));
}

/* When the new reports cannot be written the old ones go: none is better than a green one. */
static void mark_incomplete(const ReportFolder *results, const char *reason, GError **error)
{
    g_autoptr(Totals) totals = totals_new(results->totals->id);
    totals->reason = g_strdup(reason);
    g_autoptr(ReportSet) reports = report_set_new(place_of(results), totals, error);
    event_json_parse(results->first_line->str, results->first_line->len, report_set_on_event,
                     reports, NULL);
    report_set_complete(reports);
    report_set_publish(reports);
    if (*error != NULL)
        report_set_remove(place_of(results));
}

static void remove_old_subfolders(ReportLocation location)
{
    g_autoptr(GDir) listing = g_dir_open(location.folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(location.folder, name, NULL);
        if (report_subfolder_is_own(location, name))
            tree_remove(path);
    }
}

static bool succeeded(const ReportFolder *results, GError **error)
{
    if (results->error != NULL)
        g_propagate_error(error, g_error_copy(results->error));
    return results->error == NULL;
}

ReportFolder *report_folder_open(const char *folder, const RunStarted *run, GError **error)
{
    g_autoptr(ReportFolder) results =
        NEW(ReportFolder, .suffix = shard_suffix(run->shard, run->shards),
            .first_line = g_string_new(NULL), .lock = -1, .last_line = g_string_new(NULL),
            .totals = totals_new(run->id), .subfolders = table_by_text(NULL),
            .kept_files = array_new(sizeof(KeptFile), kept_file_clear));
    event_json_append(results->first_line, &(Event){EVENT_RUN_STARTED, .run_started = *run});
    if (!take_folder(results, folder, run->id, error))
        return NULL;

    results->earlier_step = earlier_step_move_reports(results->folder, run);
    results->log = spool_new(place_of(results), REPORT_EVENTS, SPOOL_LOG, &results->error);
    mark_incomplete(results, "the run has not finished: it is still going, or it was killed",
                    &results->error);
    remove_old_subfolders(place_of(results));
    results->earlier_reports = other_reports_take(place_of(results));
    custom_names_take(&results->custom_names, place_of(results), NULL, NULL);
    const char *coverage = results->custom_names.usual[OUTPUT_COVERAGE];
    if (cobertura_is_ours(coverage, NULL)) {
        coverage_files_remove(coverage, cobertura_formats(coverage));
        unlink(coverage);
    }
    results->reports = report_set_new(place_of(results), results->totals, &results->error);
    return succeeded(results, error) ? g_steal_pointer(&results) : NULL;
}

void report_folder_free(ReportFolder *results)
{
    if (results == NULL)
        return;
    if (results->log != NULL)
        spool_flush(results->log);
    spool_free(results->log);
    report_set_free(results->reports);
    custom_names_clear(&results->custom_names);
    totals_free(results->totals);
    g_string_free(results->last_line, true);
    g_clear_error(&results->error);
    fd_close(&results->lock);
    g_string_free(results->first_line, true);
    g_free(results->earlier_step);
    g_free(results->earlier_reports);
    g_hash_table_unref(results->subfolders);
    g_array_unref(results->kept_files);
    g_free(results->suffix);
    g_free(results->folder);
    g_free(results);
}

static bool make_subfolder(const ReportFolder *results, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    if (!folder_make(path, error))
        return false;
    g_autofree char *marker = g_build_filename(path, REPORT_SUBFOLDER_MARKER, NULL);
    g_autofree char *line = g_strconcat(results->totals->id, "\n", NULL);
    autofd int fd = open(marker, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return (fd >= 0 && fd_write_all(fd, line, strlen(line))) ||
           fail_errno(error, EXIT_SETUP, "cannot write %s", marker);
}

/* The lock is deleted with the folder. */
static bool hold_again(ReportFolder *results)
{
    g_autofree char *path = lock_path(place_of(results));
    if (results->is_lost || file_is_at(results->lock, path))
        return !results->is_lost;
    fd_close(&results->lock);
    if (g_mkdir_with_parents(results->folder, 0777) != 0)
        return false;
    results->lock = lock_place(place_of(results));
    results->is_lost = results->lock < 0 && errno == EWOULDBLOCK;
    if (results->is_lost && results->error == NULL)
        fail(&results->error, EXIT_SETUP,
             "%s was deleted, and another run now writes there; choose another --results-directory",
             results->folder);
    return results->lock >= 0;
}

static void put_back_kept_files(ReportFolder *results)
{
    for (EACH_AT(KeptFile, file, results->kept_files))
        file_put_back(&file->fd, file->path);
}

/* What fails is tried again the next time, since the deletion may still be going on. */
static void put_back(ReportFolder *results)
{
    if (!hold_again(results))
        return;
    TABLE_FOREACH_KEY(results->subfolders, path) {
        g_autofree char *name = g_path_get_basename(path);
        g_autofree char *artifacts = g_build_filename(path, "artifacts", NULL);
        if (access(path, F_OK) != 0 && make_subfolder(results, path, NULL) &&
            g_str_has_prefix(name, "lane-"))
            folder_make(artifacts, NULL);
    }
    if (!spool_is_in_place(results->log) && spool_put_back(results->log))
        put_back_kept_files(results);
}

void report_folder_keep_file(ReportFolder *results, const char *path)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 ||
        results->kept_files->len >= MIN(files.rlim_cur / KEPT_FILES_SHARE, MAX_KEPT_FILES))
        return;
    KeptFile file = {g_strdup(path), open(path, O_RDONLY | O_CLOEXEC)};
    g_array_append_val(results->kept_files, file);
}

bool report_folder_rename(ReportFolder *results, const Outputs *outputs, GError **error)
{
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++) {
        if (outputs->names[kind] == NULL)
            continue;
        report_set_ask(results->reports, kind);
        g_autofree char *path = g_canonicalize_filename(outputs->names[kind], results->folder);
        earlier_step_move(results->earlier_step, path);
    }
    return custom_names_take(&results->custom_names, place_of(results), outputs, error);
}

CoverageWritten report_folder_write_coverage(ReportFolder *results, Coverage *coverage)
{
    coverage_reconcile_tools(coverage);
    put_back(results);
    if (!results->is_lost) {
        g_autoptr(Spool) file =
            spool_new(place_of(results), REPORT_COVERAGE, SPOOL_REPORT, &results->error);
        cobertura_write(file, coverage, results->totals);
        spool_publish(file);
        report_folder_keep_file(results, results->custom_names.usual[OUTPUT_COVERAGE]);
        coverage_files_write(custom_names_path(&results->custom_names, OUTPUT_COVERAGE), coverage,
                             &results->error);
    }
    const char *path = custom_names_path(&results->custom_names, OUTPUT_COVERAGE);
    CoverageWritten written = coverage_count(coverage->root);
    written.at_least = coverage->at_least;
    written.file = path_inside(path, results->folder);
    written.file = written.file != NULL ? written.file : path;
    return written;
}

const char *report_folder_report_path(const ReportFolder *results, OutputKind kind)
{
    return custom_names_path(&results->custom_names, kind);
}

const char *report_folder_path(const ReportFolder *results)
{
    return results->folder;
}

bool report_folder_moved(const ReportFolder *results)
{
    return results->moved;
}

char *report_folder_subfolder(ReportFolder *results, const char *name, GError **error)
{
    g_autofree char *path = report_location_path(place_of(results), name);
    put_back(results);
    if (!make_subfolder(results, path, error))
        return NULL;
    g_hash_table_add(results->subfolders, g_strdup(path));
    return g_steal_pointer(&path);
}

char *report_folder_move_in(ReportFolder *results, const char *from, const char *name)
{
    g_autofree char *path = report_folder_subfolder(results, name, NULL);
    if (path == NULL)
        return NULL;
    g_autofree char *marker = g_build_filename(path, REPORT_SUBFOLDER_MARKER, NULL);
    g_autofree char *inner = g_build_filename(from, REPORT_SUBFOLDER_MARKER, NULL);
    if (rename(marker, inner) != 0)
        return NULL;
    if (rename(from, path) == 0)
        return g_steal_pointer(&path);
    rename(inner, marker);
    return NULL;
}

void report_folder_on_event(const Event *event, void *data)
{
    ReportFolder *results = data;
    bool is_last = event->kind == EVENT_RUN_FINISHED;
    Event counted = *event;
    if (is_last)
        counted.run_finished.results = tally_total(&results->totals->tally);
    event_json_append(is_last ? results->last_line : spool_text(results->log), &counted);
    report_set_on_event(&counted, results->reports);
    /* The build comes next, and may keep the loop from going idle. */
    if (event->kind == EVENT_RUN_STARTED)
        spool_flush(results->log);
    results->running_batches +=
        (event->kind == EVENT_BATCH_STARTED) - (event->kind == EVENT_BATCH_FINISHED);
    if (event->kind == EVENT_BATCH_STARTED)
        put_back(results);
}

void report_folder_flush(ReportFolder *results)
{
    /* While a batch runs, one of its tests may be in the middle of deleting the folder. */
    if (results->running_batches > 0 ? spool_stays_missing(results->log)
                                     : !spool_is_in_place(results->log))
        put_back(results);
    spool_flush(results->log);
}

const GError *report_folder_error(const ReportFolder *results)
{
    return results->error;
}

void report_folder_note_other_report(ReportFolder *results, const char *path)
{
    other_reports_add(place_of(results), path);
    report_folder_keep_file(results, path);
}

bool report_folder_finish(ReportFolder *results, GError **error)
{
    /* A run that had tests has replaced those of its own suites, and has nothing against the rest.
     */
    if (results->earlier_reports != NULL && results->earlier_step == NULL &&
        !results->totals->has_selection)
        other_reports_remove(results->earlier_reports);
    spool_flush(results->log);
    int64_t unfinished_size = spool_size(results->log);
    report_set_complete(results->reports);
    g_string_append(spool_text(results->log), results->last_line->str);
    spool_flush(results->log);
    put_back(results);
    if (results->is_lost)
        return succeeded(results, error);
    put_back_kept_files(results);
    report_set_publish(results->reports);
    if (results->error == NULL)
        custom_names_apply(&results->custom_names, &results->error);
    if (results->error != NULL) {
        /* Dropping the spools makes room for reports that say what happened. */
        g_clear_pointer(&results->reports, report_set_free);
        spool_truncate(results->log, unfinished_size);
        g_autoptr(GError) ignored = NULL;
        mark_incomplete(results, results->error->message, &ignored);
    }
    return succeeded(results, error);
}

static bool needs_rebuild(ReportLocation location, const char *log)
{
    g_autofree char *summary = report_location_path(location, REPORT_SUMMARY);
    return access(log, F_OK) == 0 && !event_log_is_finished(log) && !summary_is_rebuilt(summary);
}

static bool rebuild(ReportLocation location, const char *log, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Totals) totals = totals_new("");
    g_autoptr(ReportSet) reports = report_set_new(location, totals, &problem);
    if (!event_log_read(log, report_set_on_event, reports, error))
        return false;
    /* A run that was killed before its first event has said all that there is to say. */
    if (totals->id[0] == '\0' || totals->finished)
        return true;
    totals_abandon(totals);
    report_set_complete(reports);
    report_set_publish(reports);
    if (problem == NULL)
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

bool report_folder_rebuild(const char *folder, const char *suffix, GError **error)
{
    /* Asked before locking, since a run that meets the lock moves to a subfolder. */
    g_autofree char *resolved = path_resolve(folder);
    ReportLocation location = {resolved, suffix};
    g_autofree char *log = report_location_path(location, REPORT_EVENTS);
    if (!needs_rebuild(location, log))
        return true;
    autofd int lock = lock_place(location);
    if (lock < 0)
        return errno == EWOULDBLOCK || fail_errno(error, EXIT_SETUP, "cannot lock %s", resolved);
    return rebuild(location, log, error);
}

const Totals *report_folder_totals(const ReportFolder *results)
{
    return results->totals;
}

bool report_folder_would_replace(const char *folder, const char *path)
{
    static const char *const names[] = {REPORT_EVENTS, REPORT_TRX, REPORT_JUNIT, REPORT_SUMMARY,
                                        NULL};
    g_autofree char *resolved = path_resolve(folder);
    const char *name = path_inside(path, resolved);
    return name != NULL && g_strv_contains(names, name);
}

bool report_folder_is_idle(const char *folder, const RunStarted *run)
{
    g_autofree char *suffix = shard_suffix(run->shard, run->shards);
    ReportLocation location = {folder, suffix};
    g_autofree char *summary = report_location_path(location, REPORT_SUMMARY);
    autofd int lock = access(summary, F_OK) == 0 ? lock_place(location) : -1;
    return lock >= 0;
}

bool report_folder_is_merged(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, REPORT_SUMMARY, NULL);
    return summary_is_merged(path);
}
