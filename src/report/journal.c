#include "report/journal.h"

#include "base/collections.h"
#include "base/files.h"
#include "formats/event_json.h"

#include <fcntl.h>

struct Journal {
    char *path;
    int live_fd;
    int fd;
    GString *buffer;
};

Journal *journal_open(const char *state_folder, const char *run_id, GError **error)
{
    g_autofree char *folder = g_build_filename(state_folder, JOURNAL_RUNS, run_id, NULL);
    g_autofree char *live = g_build_filename(folder, JOURNAL_LIVE, NULL);
    if (!folder_make(folder, error))
        return NULL;
    g_autoptr(Journal) journal = NEW(Journal, .path = g_build_filename(folder, JOURNAL_LOG, NULL),
                                     .live_fd = open(live, O_WRONLY | O_CREAT | O_CLOEXEC, 0666),
                                     .fd = -1, .buffer = g_string_new(NULL));
    /* The log comes last, so that nobody takes a run that is starting for one that was killed. */
    if (journal->live_fd >= 0 &&
        fcntl(journal->live_fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        journal->fd = open(journal->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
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
    event_json_append(((Journal *)data)->buffer, &slim);
}

bool journal_flush(Journal *journal, GError **error)
{
    if (!fd_write_all(journal->fd, journal->buffer->str, journal->buffer->len))
        return fail_errno(error, EXIT_SETUP, "cannot write %s", journal->path);
    g_string_truncate(journal->buffer, 0);
    return true;
}
