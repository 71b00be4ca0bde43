#include "report/run_index.h"

#include "base/collections.h"
#include "base/files.h"
#include "report/event_log.h"
#include "report/folder.h"
#include "report/journal.h"
#include "report/report_set.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KEPT_RUNS = 50,
    KEPT_BYTES = 256 << 20,
};

static void known_run_free(void *data)
{
    KnownRun *run = data;
    g_free(run->id);
    g_free(run->folder);
    g_free(run->log);
    g_free(run);
}

static int by_id(const void *left, const void *right)
{
    return strcmp((*(KnownRun *const *)left)->id, (*(KnownRun *const *)right)->id);
}

GPtrArray *run_index_list(const char *state_folder)
{
    GPtrArray *runs = g_ptr_array_new_with_free_func(known_run_free);
    g_autofree char *folder = g_build_filename(state_folder, JOURNAL_RUNS, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        KnownRun *run = NEW(KnownRun, g_strdup(name), g_build_filename(folder, name, NULL),
                            g_build_filename(folder, name, JOURNAL_LOG, NULL));
        if (access(run->log, F_OK) == 0)
            g_ptr_array_add(runs, run);
        else
            known_run_free(run);
    }
    g_ptr_array_sort(runs, by_id);
    return runs;
}

bool known_run_is_live(const KnownRun *run, pid_t *out_pid)
{
    g_autofree char *path = g_build_filename(run->folder, JOURNAL_LIVE, NULL);
    autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct flock held = {.l_type = F_RDLCK};
    if (fd < 0 || fcntl(fd, F_GETLK, &held) != 0 || held.l_type == F_UNLCK)
        return false;
    if (out_pid != NULL)
        *out_pid = MAX(held.l_pid, 0);
    return true;
}

static void add_event(const Event *event, void *totals)
{
    totals_add(totals, event);
}

Totals *known_run_totals(const KnownRun *run, GError **error)
{
    g_autoptr(Totals) totals = totals_new(run->id);
    if (!event_log_read(run->log, add_event, totals, error))
        return NULL;
    if (!totals->finished)
        totals_abandon(totals);
    return g_steal_pointer(&totals);
}

static char *rebuild(const KnownRun *run)
{
    g_autofree char *summary = g_build_filename(run->folder, REPORT_SUMMARY, NULL);
    if (known_run_is_live(run, NULL) || event_log_is_finished(run->log) ||
        access(summary, F_OK) == 0)
        return NULL;
    /* A log that cannot be read is another version's, or is damaged; neither has a cure here. */
    g_autoptr(Totals) totals = known_run_totals(run, NULL);
    if (totals == NULL || totals->results_folder[0] == '\0')
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *suffix = shard_suffix(totals->shard, totals->shards);
    if (!report_folder_rebuild(totals->results_folder, suffix, &error) ||
        !report_folder_rebuild(run->folder, "", &error))
        return g_strdup_printf("run %s was killed, and its reports cannot be rebuilt: %s", run->id,
                               error->message);
    g_autofree char *shown = path_for_display(run->folder);
    return g_strdup_printf("run %s was killed; its reports are rebuilt, with a copy in %s", run->id,
                           shown);
}

char **run_index_rebuild(const GPtrArray *runs)
{
    g_autoptr(GStrvBuilder) notices = g_strv_builder_new();
    for (size_t i = 0; i < runs->len; i++) {
        g_autofree char *sentence = rebuild(runs->pdata[i]);
        if (sentence != NULL)
            g_strv_builder_add(notices, sentence);
    }
    return g_strv_builder_end(notices);
}

void run_index_prune(const GPtrArray *runs)
{
    int64_t newer_bytes = 0;
    for (size_t newer = 0; newer < runs->len; newer++) {
        const KnownRun *run = runs->pdata[runs->len - 1 - newer];
        struct stat status = {0};
        stat(run->log, &status);
        if ((newer + 1 >= KEPT_RUNS || newer_bytes > KEPT_BYTES) && !known_run_is_live(run, NULL))
            tree_remove(run->folder);
        newer_bytes += status.st_size;
    }
}
