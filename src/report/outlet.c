#include "report/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_WAITING ((size_t)16 * 1024 * 1024)
#define HURRIED_MSEC 300
#define NON_BLOCKING_MSEC 5000

struct Outlet {
    int fd;
    size_t piece; /* the most that one write takes */
    bool broken;
    GString *waiting;
    size_t sent; /* of `waiting` */
};

Outlet *outlet_new(int fd)
{
    Outlet *outlet = g_new0(Outlet, 1);
    struct stat status = {0};
    outlet->fd = fd;
    outlet->broken = fstat(fd, &status) != 0;
    /* A pipe that polls as writable blocks on more than this, and keeps no more than it whole. */
    outlet->piece = S_ISFIFO(status.st_mode) ? PIPE_BUF : SSIZE_MAX;
    outlet->waiting = g_string_new(NULL);
    return outlet;
}

void outlet_free(Outlet *outlet)
{
    g_string_free(outlet->waiting, true);
    g_free(outlet);
}

static size_t unsent(const Outlet *outlet)
{
    return outlet->broken ? 0 : outlet->waiting->len - outlet->sent;
}

static bool send_piece(Outlet *outlet, int timeout_msec)
{
    struct pollfd watched = {outlet->fd, POLLOUT};
    if (poll(&watched, 1, timeout_msec) <= 0)
        return false;
    size_t length = MIN(unsent(outlet), outlet->piece);
    ssize_t written = write(outlet->fd, outlet->waiting->str + outlet->sent, length);
    if (written > 0)
        outlet->sent += written;
    else
        outlet->broken = written == 0 || (errno != EAGAIN && errno != EINTR);
    return written > 0;
}

static bool send_waiting(Outlet *outlet, int timeout_msec)
{
    while (unsent(outlet) > 0 && send_piece(outlet, timeout_msec))
        continue;
    /* Moving the rest only once it is the smaller half keeps a long backlog linear. */
    if (outlet->sent >= unsent(outlet)) {
        g_string_erase(outlet->waiting, 0, outlet->waiting->len - unsent(outlet));
        outlet->sent = 0;
    }
    return unsent(outlet) == 0;
}

void outlet_write(Outlet *outlet, const GString *text)
{
    g_string_append_len(outlet->waiting, text->str, text->len);
    outlet_pump(outlet);
}

bool outlet_pump(Outlet *outlet)
{
    return send_waiting(outlet, 0);
}

bool outlet_is_swamped(const Outlet *outlet)
{
    return unsent(outlet) > MAX_WAITING;
}

void outlet_drain(Outlet *outlet, bool hurried)
{
    int timeout_msec = fcntl(outlet->fd, F_GETFL) & O_NONBLOCK ? NON_BLOCKING_MSEC : -1;
    send_waiting(outlet, hurried ? HURRIED_MSEC : timeout_msec);
}
