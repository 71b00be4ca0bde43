#include "report/console/stdout.h"

#include "base/collections.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_WAITING ((size_t)16 * 1024 * 1024)
#define HURRIED_MSEC 300
#define NON_BLOCKING_MSEC 5000

struct ConsoleStdout {
    int fd;
    size_t piece; /* the most that one write takes */
    bool broken;
    GString *waiting;
    size_t sent; /* of `waiting` */
};

ConsoleStdout *console_stdout_new(int fd)
{
    struct stat status = {0};
    bool broken = fstat(fd, &status) != 0;
    /* A pipe that polls as writable blocks on more than this, and keeps no more than it whole. */
    size_t piece = S_ISFIFO(status.st_mode) ? PIPE_BUF : SSIZE_MAX;
    return NEW(ConsoleStdout, fd, piece, broken, g_string_new(NULL));
}

void console_stdout_free(ConsoleStdout *output)
{
    g_string_free(output->waiting, true);
    g_free(output);
}

static size_t unsent(const ConsoleStdout *output)
{
    return output->broken ? 0 : output->waiting->len - output->sent;
}

static bool send_piece(ConsoleStdout *output, int timeout_msec)
{
    struct pollfd watched = {output->fd, POLLOUT};
    if (poll(&watched, 1, timeout_msec) <= 0)
        return false;
    size_t length = MIN(unsent(output), output->piece);
    ssize_t written = write(output->fd, output->waiting->str + output->sent, length);
    if (written > 0)
        output->sent += written;
    else
        output->broken = written == 0 || (errno != EAGAIN && errno != EINTR);
    return written > 0;
}

static bool send_waiting(ConsoleStdout *output, int timeout_msec)
{
    while (unsent(output) > 0 && send_piece(output, timeout_msec))
        continue;
    /* Moving the rest only once it is the smaller half keeps a long backlog linear. */
    if (output->sent >= unsent(output)) {
        g_string_erase(output->waiting, 0, output->waiting->len - unsent(output));
        output->sent = 0;
    }
    return unsent(output) == 0;
}

void console_stdout_write(ConsoleStdout *output, const GString *text)
{
    g_string_append_len(output->waiting, text->str, text->len);
    console_stdout_flush(output);
}

bool console_stdout_flush(ConsoleStdout *output)
{
    return send_waiting(output, 0);
}

bool console_stdout_is_backed_up(const ConsoleStdout *output)
{
    return unsent(output) > MAX_WAITING;
}

void console_stdout_drain(ConsoleStdout *output, bool hurried)
{
    int timeout_msec = fcntl(output->fd, F_GETFL) & O_NONBLOCK ? NON_BLOCKING_MSEC : -1;
    send_waiting(output, hurried ? HURRIED_MSEC : timeout_msec);
}
