#include "drivers/worker.h"

#include "base/files.h"
#include "lane/child.h"
#include "lane/exit_watch.h"

#include <glib-unix.h>
#include <sys/wait.h>

enum {
    SEARCH_MS = 100, /* less than any .NET program takes to reach a test */
    TICK_MS = 250,
    /* The silence that is allowed, for the results that are still on their way. */
    TICKS_AFTER_CRASH = 4,
    /* A worker that finishes exits with 0 or 1, and a crowded adapter may be slow to say so. */
    TICKS_IN_DOUBT = 40,
};

struct Worker {
    const char *mark, *testhost;
    bool settled;
    int fd;
    unsigned source;
    int64_t exited_at;
    int silent_ticks;
    WorkerLost lost;
    void *data;
};

static gboolean on_tick(void *data)
{
    Worker *worker = data;
    int status = exit_watch_status(worker->fd);
    bool crashed = status >= 0 && (WIFSIGNALED(status) || WEXITSTATUS(status) > 1);
    if (++worker->silent_ticks < (crashed ? TICKS_AFTER_CRASH : TICKS_IN_DOUBT))
        return G_SOURCE_CONTINUE;
    worker->source = 0;
    g_autofree char *death =
        status >= 0 ? exit_status_text(status) : g_strdup("lost the process that ran its tests");
    worker->lost(death, worker->data);
    return G_SOURCE_REMOVE;
}

static gboolean on_exited(int fd, GIOCondition condition, void *data)
{
    Worker *worker = data;
    worker->exited_at = g_get_monotonic_time();
    worker->source = g_timeout_add(TICK_MS, on_tick, worker);
    return G_SOURCE_REMOVE;
}

static gboolean search(void *data)
{
    Worker *worker = data;
    int latest = exit_watch_open(worker->mark, worker->testhost);
    if (latest >= 0) {
        fd_close(&worker->fd);
        worker->fd = latest;
    }
    return G_SOURCE_CONTINUE;
}

Worker *worker_watch(const char *mark, const char *testhost, WorkerLost lost, void *data)
{
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){mark, testhost, .fd = -1, .lost = lost, .data = data};
    worker->source = g_timeout_add(SEARCH_MS, search, worker);
    return worker;
}

void worker_settle(Worker *worker)
{
    if (worker->settled)
        return;
    worker->settled = true;
    g_clear_handle_id(&worker->source, g_source_remove);
    search(worker);
    if (worker->fd >= 0)
        worker->source = g_unix_fd_add(worker->fd, G_IO_IN, on_exited, worker);
}

void worker_free(Worker *worker)
{
    g_clear_handle_id(&worker->source, g_source_remove);
    fd_close(&worker->fd);
    g_free(worker);
}

void worker_note_news(Worker *worker)
{
    worker->silent_ticks = 0;
}

int64_t worker_exited_at(const Worker *worker)
{
    return worker->exited_at;
}
