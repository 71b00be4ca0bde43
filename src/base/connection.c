#include "base/connection.h"

#include <errno.h>
#include <glib-unix.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

struct Connection {
    int fd;
    const Framing *framing;
    const ConnectionListener *listener;
    void *data;
    GString *received;
    GString *unsent;
    size_t sent; /* how much of `unsent` has gone */
    unsigned reader, writer;
};

static void enable(int fd, int option)
{
    int on = 1;
    setsockopt(fd, IPPROTO_TCP, option, &on, sizeof on);
}

static bool deliver_frames(Connection *connection)
{
    GString *received = connection->received;
    size_t used = 0, offset, length;
    FrameStatus status;
    while ((status = connection->framing->find(received->str + used, received->len - used, &offset,
                                               &length)) == FRAME_COMPLETE) {
        connection->listener->frame(connection, received->str + used + offset, length,
                                    connection->data);
        used += offset + length;
    }
    if (used > 0)
        g_string_erase(received, 0, (gssize)used);
    return status == FRAME_PARTIAL;
}

/* Returns whether more may be waiting. */
static bool read_once(Connection *connection)
{
    char chunk[1 << 16];
    ssize_t count = TEMP_FAILURE_RETRY(recv(connection->fd, chunk, sizeof chunk, 0));
    if (count < 0 && errno == EAGAIN)
        return false;
    if (count > 0) {
        /* A host that leaves Nagle on stalls for 40 ms behind a delayed acknowledgement. */
        enable(connection->fd, TCP_QUICKACK);
        g_string_append_len(connection->received, chunk, count);
        if (deliver_frames(connection))
            return true;
    }
    g_clear_handle_id(&connection->reader, g_source_remove);
    connection->listener->closed(connection, count > 0, connection->data);
    return false;
}

static gboolean on_readable(int fd, GIOCondition condition, void *data)
{
    read_once(data);
    return G_SOURCE_CONTINUE;
}

static gboolean on_writable(int fd, GIOCondition condition, void *data)
{
    Connection *connection = data;
    GString *unsent = connection->unsent;
    ssize_t count = TEMP_FAILURE_RETRY(
        send(fd, unsent->str + connection->sent, unsent->len - connection->sent, MSG_NOSIGNAL));
    if (count >= 0)
        connection->sent += count;
    if (count < 0 ? errno == EAGAIN : connection->sent < unsent->len)
        return G_SOURCE_CONTINUE;
    /* All has gone, or the peer has, which the reader reports. */
    g_string_truncate(unsent, 0);
    connection->sent = 0;
    connection->writer = 0;
    return G_SOURCE_REMOVE;
}

Connection *connection_new(int fd, const Framing *framing, const ConnectionListener *listener,
                           void *data)
{
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){.fd = fd,
                               .framing = framing,
                               .listener = listener,
                               .data = data,
                               .received = g_string_new(NULL),
                               .unsent = g_string_new(NULL),
                               .reader = g_unix_fd_add(fd, G_IO_IN, on_readable, connection)};
    enable(fd, TCP_NODELAY);
    return connection;
}

void connection_free(Connection *connection)
{
    if (connection == NULL)
        return;
    g_clear_handle_id(&connection->reader, g_source_remove);
    g_clear_handle_id(&connection->writer, g_source_remove);
    close(connection->fd);
    g_string_free(connection->received, true);
    g_string_free(connection->unsent, true);
    g_free(connection);
}

void connection_send(Connection *connection, const GString *body)
{
    connection->framing->append_header(connection->unsent, body->len);
    g_string_append_len(connection->unsent, body->str, (gssize)body->len);
    if (connection->writer == 0 && on_writable(connection->fd, G_IO_OUT, connection))
        connection->writer = g_unix_fd_add(connection->fd, G_IO_OUT, on_writable, connection);
}

void connection_drain(Connection *connection)
{
    while (connection->reader != 0 && read_once(connection))
        continue;
}
