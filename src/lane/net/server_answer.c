#include "lane/net/server_answer.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/calls/call.h"
#include "lane/net/address.h"

#include <glib-unix.h>
#include <poll.h>

enum {
    /* A server on the machine answers or refuses at once, unless its queue is full. */
    ANSWER_MS = 100,
    /* For another host, and only until this many have not answered in that time. */
    FAR_ANSWER_MS = 200,
    MAX_UNANSWERED = 5,
    LATE_ANSWER_MS = 5000,
};

bool server_answer_await(int fd, bool is_far)
{
    static int unanswered;
    int wait_ms = !is_far ? ANSWER_MS : unanswered < MAX_UNANSWERED ? FAR_ANSWER_MS : 0;
    bool is_over = poll(&(struct pollfd){fd, POLLOUT}, 1, wait_ms) > 0;
    unanswered += is_far && !is_over && unanswered < MAX_UNANSWERED;
    return is_over;
}

typedef struct {
    int fd, process;
    char *server;
    unsigned source, timer;
} LateAnswer;

static gboolean on_late_end(void *data)
{
    g_autofree LateAnswer *late = data;
    if (socket_is_connected(late->fd))
        claim_late(late->process, CLAIM_SERVER, late->server);
    g_source_remove(late->source);
    g_source_remove(late->timer);
    fd_close(&late->fd);
    g_free(late->server);
    return G_SOURCE_CONTINUE;
}

static gboolean on_late_answer(int fd, GIOCondition condition, void *late)
{
    return on_late_end(late);
}

void server_answer_claim_late(int fd, int process, const char *server)
{
    LateAnswer *late = NEW(LateAnswer, fd, process, g_strdup(server));
    late->source = g_unix_fd_add(late->fd, G_IO_OUT, on_late_answer, late);
    late->timer = g_timeout_add(LATE_ANSWER_MS, on_late_end, late);
}
