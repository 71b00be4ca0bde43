#include "drivers/test_process.h"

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
    /* A test process that finishes exits with 0 or 1, and a crowded adapter may be slow to say so.
     */
    TICKS_IN_DOUBT = 40,
};

struct TestProcess {
    const char *mark, *testhost;
    bool settled;
    int fd;
    unsigned source;
    int64_t exited_at;
    int silent_ticks;
    TestProcessLost lost;
    void *data;
};

static gboolean on_tick(void *data)
{
    TestProcess *test_process = data;
    int status = exit_watch_status(test_process->fd);
    bool crashed = status >= 0 && (WIFSIGNALED(status) || WEXITSTATUS(status) > 1);
    if (++test_process->silent_ticks < (crashed ? TICKS_AFTER_CRASH : TICKS_IN_DOUBT))
        return G_SOURCE_CONTINUE;
    test_process->source = 0;
    g_autofree char *death =
        status >= 0 ? exit_status_text(status) : g_strdup("lost the process that ran its tests");
    test_process->lost(death, test_process->data);
    return G_SOURCE_REMOVE;
}

static gboolean on_exited(int fd, GIOCondition condition, void *data)
{
    TestProcess *test_process = data;
    test_process->exited_at = g_get_monotonic_time();
    test_process->source = g_timeout_add(TICK_MS, on_tick, test_process);
    return G_SOURCE_REMOVE;
}

static gboolean search(void *data)
{
    TestProcess *test_process = data;
    int latest = exit_watch_open(test_process->mark, test_process->testhost);
    if (latest >= 0) {
        fd_close(&test_process->fd);
        test_process->fd = latest;
    }
    return G_SOURCE_CONTINUE;
}

TestProcess *test_process_watch(const char *mark, const char *testhost, TestProcessLost lost,
                                void *data)
{
    TestProcess *test_process = g_new(TestProcess, 1);
    *test_process = (TestProcess){mark, testhost, .fd = -1, .lost = lost, .data = data};
    test_process->source = g_timeout_add(SEARCH_MS, search, test_process);
    return test_process;
}

void test_process_settle(TestProcess *test_process)
{
    if (test_process->settled)
        return;
    test_process->settled = true;
    g_clear_handle_id(&test_process->source, g_source_remove);
    search(test_process);
    if (test_process->fd >= 0)
        test_process->source = g_unix_fd_add(test_process->fd, G_IO_IN, on_exited, test_process);
}

void test_process_free(TestProcess *test_process)
{
    g_clear_handle_id(&test_process->source, g_source_remove);
    fd_close(&test_process->fd);
    g_free(test_process);
}

void test_process_note_message(TestProcess *test_process)
{
    test_process->silent_ticks = 0;
}

int64_t test_process_exited_at(const TestProcess *test_process)
{
    return test_process->exited_at;
}
