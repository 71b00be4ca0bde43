#include "report/journal.h"

#include "base/collections.h"
#include "base/files.h"
#include "formats/event_json.h"
#include "report/deleted_files.h"

#include <fcntl.h>
#include <unistd.h>

struct Journal {
    char *folder, *path;
    char *ignore_path; /* the state folder's .gitignore */
    int live_fd, fd, ignore_fd;
    GString *buffer;
    bool is_finished;
    int64_t missing_since;
};

static bool mark_live(Journal *journal)
{
    g_autofree char *path = g_build_filename(journal->folder, JOURNAL_LIVE, NULL);
    fd_close(&journal->live_fd);
    journal->live_fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    return journal->live_fd >= 0 &&
           fcntl(journal->live_fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0;
}

Journal *journal_open(const char *state_folder, const char *run_id, GError **error)
{
    g_autofree char *folder = g_build_filename(state_folder, JOURNAL_RUNS, run_id, NULL);
    if (!folder_make(folder, error))
        return NULL;
    g_autoptr(Journal) journal =
        NEW(Journal, g_strdup(folder), g_build_filename(folder, JOURNAL_LOG, NULL),
            g_build_filename(state_folder, ".gitignore", NULL), .live_fd = -1, .fd = -1,
            .buffer = g_string_new(NULL));
    journal->ignore_fd = open(journal->ignore_path, O_RDONLY | O_CLOEXEC);
    /* The log comes last, so that nobody takes a run that is starting for one that was killed. */
    if (mark_live(journal))
        journal->fd = open(journal->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (journal->fd >= 0)
        return g_steal_pointer(&journal);
    fail_errno(error, EXIT_SETUP, "cannot write in %s", folder);
    return NULL;
}

void journal_free(Journal *journal)
{
    fd_close(&journal->fd);
    fd_close(&journal->live_fd);
    g_string_free(journal->buffer, true);
    fd_close(&journal->ignore_fd);
    g_free(journal->ignore_path);
    g_free(journal->folder);
    g_free(journal->path);
    g_free(journal);
}

void journal_on_event(const Event *event, void *data)
{
    if (event->kind == EVENT_USAGE_SAMPLED)
        return;
    Event slim = *event;
    if (event->kind == EVENT_TEST_FINISHED)
        result_drop_passing_output(&slim.test_finished);
    Journal *journal = data;
    event_json_append(journal->buffer, &slim);
    journal->is_finished |= event->kind == EVENT_RUN_FINISHED;
}

static void put_back(Journal *journal)
{
    if (!folder_make(journal->folder, NULL) || !mark_live(journal))
        return;
    if (access(journal->ignore_path, F_OK) != 0)
        file_put_back(&journal->ignore_fd, journal->ignore_path);
    file_put_back(&journal->fd, journal->path);
}

bool journal_flush(Journal *journal, GError **error)
{
    if (!fd_write_all(journal->fd, journal->buffer->str, journal->buffer->len))
        return fail_errno(error, EXIT_SETUP, "cannot write %s", journal->path);
    g_string_truncate(journal->buffer, 0);
    if (journal->is_finished
            ? !file_is_at(journal->fd, journal->path)
            : file_stays_missing(journal->fd, journal->path, &journal->missing_since))
        put_back(journal);
    return true;
}
