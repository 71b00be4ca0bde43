#include "run/slot/step_pipe.h"

#include "base/files.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/stat.h>

/* As much as a pipe holds. */
#define CHUNK_BYTES (64 << 10)

struct StepPipe {
    char *path;
    int fd;
    unsigned source;
    StepLog *log;
};

StepLog *step_pipe_log(StepPipe *steps)
{
    char chunk[CHUNK_BYTES];
    ssize_t length = read(steps->fd, chunk, sizeof chunk);
    if (length > 0)
        step_log_append(steps->log, chunk, length, g_get_real_time());
    return steps->log;
}

static gboolean on_lines(int fd, GIOCondition condition, void *steps)
{
    step_pipe_log(steps);
    return G_SOURCE_CONTINUE;
}

StepPipe *step_pipe_new(const char *folder)
{
    StepPipe *steps = g_new(StepPipe, 1);
    *steps = (StepPipe){.path = g_build_filename(folder, "steps", NULL), .log = step_log_new()};
    mkfifo(steps->path, 0600);
    /* As a writer too, so that the pipe has no end and no test waits to open it. */
    steps->fd = open(steps->path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (steps->fd >= 0)
        steps->source = g_unix_fd_add(steps->fd, G_IO_IN, on_lines, steps);
    return steps;
}

void step_pipe_free(StepPipe *steps)
{
    g_clear_handle_id(&steps->source, g_source_remove);
    fd_close(&steps->fd);
    step_log_free(steps->log);
    g_free(steps->path);
    g_free(steps);
}

const char *step_pipe_path(const StepPipe *steps)
{
    return steps->path;
}
