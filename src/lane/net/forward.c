#include "lane/net/forward.h"

#include "base/files.h"

#include <errno.h>
#include <glib-unix.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

enum {
    BUFFER_SIZE = 1 << 16
};

typedef struct Direction Direction;

struct Direction {
    int from, to;
    Direction *opposite;
    unsigned source; /* 0 once it has ended */
    size_t length, sent;
    char bytes[BUFFER_SIZE];
};

static gboolean on_ready(int fd, GIOCondition condition, void *data);

static void await(Direction *direction, GIOCondition condition)
{
    g_clear_handle_id(&direction->source, g_source_remove);
    direction->source = g_unix_fd_add(condition == G_IO_IN ? direction->from : direction->to,
                                      condition, on_ready, direction);
}

static void close_both(Direction *direction)
{
    g_clear_handle_id(&direction->source, g_source_remove);
    g_clear_handle_id(&direction->opposite->source, g_source_remove);
    fd_close(&direction->from);
    fd_close(&direction->to);
    g_free(direction->opposite);
    g_free(direction);
}

static void reset(Direction *direction)
{
    setsockopt(direction->to, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = true},
               sizeof(struct linger));
    close_both(direction);
}

static void end(Direction *direction)
{
    shutdown(direction->to, SHUT_WR);
    g_clear_handle_id(&direction->source, g_source_remove);
    if (direction->opposite->source == 0)
        close_both(direction);
}

static void send_rest(Direction *direction, bool was_waiting)
{
    ssize_t sent = send(direction->to, direction->bytes + direction->sent,
                        direction->length - direction->sent, MSG_NOSIGNAL);
    /* What that side said before it closed is still passed on. */
    if (sent < 0 && errno != EAGAIN) {
        end(direction);
        return;
    }
    direction->sent += MAX(sent, 0);
    bool must_wait = direction->sent < direction->length;
    if (must_wait != was_waiting)
        await(direction, must_wait ? G_IO_OUT : G_IO_IN);
}

static gboolean on_ready(int fd, GIOCondition condition, void *data)
{
    Direction *direction = data;
    if (fd == direction->to) {
        send_rest(direction, true);
        return G_SOURCE_CONTINUE;
    }
    ssize_t length = recv(fd, direction->bytes, BUFFER_SIZE, 0);
    if (length > 0) {
        direction->length = length;
        direction->sent = 0;
        send_rest(direction, false);
    } else if (length == 0) {
        end(direction);
    } else if (errno != EAGAIN) {
        reset(direction);
    }
    return G_SOURCE_CONTINUE;
}

static Direction *direction_new(int from, int to)
{
    Direction *direction = g_new0(Direction, 1);
    direction->from = from;
    direction->to = to;
    /* The sender has gathered its bytes already. */
    setsockopt(to, SOL_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
    return direction;
}

void forward_start(int accepted, int dialed)
{
    Direction *in = direction_new(accepted, dialed), *out = direction_new(dialed, accepted);
    in->opposite = out;
    out->opposite = in;
    /* Passing on an end while it connects would give up the connection. */
    await(in, G_IO_OUT);
    await(out, G_IO_IN);
}
