#include "base/loop.h"

#include <glib-unix.h>

#define TICK_MS 100

static bool is_step_due;

void loop_wake(void)
{
    is_step_due = true;
}

static gboolean on_tick(void *is_tick_due)
{
    is_step_due = *(bool *)is_tick_due = true;
    return G_SOURCE_CONTINUE;
}

static gboolean on_cancel(int fd, GIOCondition condition, void *unused)
{
    loop_wake();
    return G_SOURCE_REMOVE;
}

void loop_run(const LoopHooks *hooks, int cancel_fd, void *data)
{
    bool is_tick_due = false;
    unsigned tick = g_timeout_add(TICK_MS, on_tick, &is_tick_due);
    g_autoptr(GSource) cancel = g_unix_fd_source_new(cancel_fd, G_IO_IN);
    g_source_set_callback(cancel, G_SOURCE_FUNC(on_cancel), NULL, NULL);
    g_source_attach(cancel, NULL);
    loop_wake();
    for (bool is_over = false; !is_over;) {
        hooks->before_wait(data);
        g_main_context_iteration(NULL, !is_step_due);
        if (is_tick_due)
            hooks->tick(data);
        if (is_step_due) {
            is_step_due = is_tick_due = false;
            is_over = hooks->step(data);
        }
    }
    g_source_destroy(cancel);
    g_source_remove(tick);
}
