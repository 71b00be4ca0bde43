#include "run/failed_file.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define VERSION 1

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

FailedFile failed_file_open(const char *state_folder)
{
    FailedFile file = {g_build_filename(state_folder, "failed.json", NULL),
                       open(state_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                       .runs = table_by_text(NULL)};
    if (file.lock_fd >= 0)
        flock(file.lock_fd, LOCK_EX);
    g_autoptr(json_t) document = json_parse_file(file.path, NULL);
    int64_t version = json_get_integer(document, "version");
    file.is_foreign = version > VERSION;
    if (version != VERSION && exists(file.path)) {
        g_autofree char *shown = path_for_display(file.path);
        file.problem = g_strdup_printf(
            "%s %s, so --failed knows only the runs whose logs are left", shown,
            file.is_foreign ? "is from a newer version of lanes" : "cannot be read");
    }
    const json_t *own = version == VERSION ? document : NULL;
    file.rerun = rerun_from_json(json_object_get(own, "suites"));
    file.last_run = g_strdup(json_get_string(own, "last_run"));
    for (EACH_ITEM(id, json_object_get(own, "runs")))
        if (json_is_string(id))
            g_hash_table_add(file.runs, g_strdup(json_string_value(id)));
    rerun_check_folders(file.rerun, exists);
    return file;
}

void failed_file_clear(FailedFile *file)
{
    fd_close(&file->lock_fd);
    g_clear_pointer(&file->rerun, rerun_free);
    g_hash_table_unref(file->runs);
    g_free(file->last_run);
    g_free(file->problem);
    g_free(file->path);
}

void failed_file_add(FailedFile *file, const char *run_id, const RunResults *results,
                     GHashTable *listings)
{
    rerun_add(file->rerun, results, listings);
    rerun_check_folders(file->rerun, exists);
    g_hash_table_add(file->runs, g_strdup(run_id));
    if (run_results_count(results))
        text_set(&file->last_run, run_id);
}

bool failed_file_save(const FailedFile *file)
{
    if (file->is_foreign)
        return false;
    json_t *runs = json_array();
    TABLE_FOREACH_KEY(file->runs, id)
        json_array_append_new(runs, json_text(id));
    g_autoptr(json_t) document =
        json_pack("{s:i, s:o, s:o, s:o}", "version", VERSION, "last_run", json_text(file->last_run),
                  "runs", runs, "suites", rerun_to_json(file->rerun));
    /* Not synced, as that would hold up every run. The logs make up for a file that is lost. */
    g_autofree char *part = g_strconcat(file->path, ".part", NULL);
    bool is_saved =
        json_dump_file(document, part, JSON_COMPACT) == 0 && rename(part, file->path) == 0;
    if (!is_saved)
        unlink(part);
    return is_saved;
}
