#include "queue/connection.h"

#include "base/collections.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <hiredis.h>

#define SILENCE_USEC (5 * G_TIME_SPAN_SECOND)

struct QueueConnection {
    const QueueUrl *url;
    const char *script;
    char *script_hash;
    void (*changed)(void *data);
    void *data;

    redisContext *context; /* NULL until a call needs it */
    unsigned watch;
    GIOCondition ready;
    bool is_writing;
    int awaited; /* replies; the last is the script's */
    int64_t heard_at;
};

QueueConnection *queue_connection_new(const QueueUrl *url, const char *script,
                                      void (*changed)(void *data), void *data)
{
    return NEW(QueueConnection, url, script,
               g_compute_checksum_for_string(G_CHECKSUM_SHA1, script, -1), changed, data);
}

static void hang_up(QueueConnection *connection)
{
    g_clear_handle_id(&connection->watch, g_source_remove);
    g_clear_pointer(&connection->context, redisFree);
    connection->awaited = 0;
    connection->ready = 0;
}

void queue_connection_free(QueueConnection *connection)
{
    hang_up(connection);
    g_free(connection->script_hash);
    g_free(connection);
}

static gboolean on_ready(int fd, GIOCondition condition, void *data)
{
    QueueConnection *connection = data;
    connection->ready = condition;
    connection->watch = 0;
    connection->changed(connection->data);
    return G_SOURCE_REMOVE;
}

static void watch(QueueConnection *connection)
{
    if (connection->watch == 0)
        connection->watch =
            g_unix_fd_add(connection->context->fd,
                          G_IO_IN | (connection->is_writing ? G_IO_OUT : 0), on_ready, connection);
}

static void send_words(QueueConnection *connection, const char **words)
{
    redisAppendCommandArgv(connection->context, (int)g_strv_length((char **)words), words, NULL);
    connection->awaited++;
}

#define SEND(connection, ...) send_words(connection, (const char *[]){__VA_ARGS__, NULL})

static void connect_anew(QueueConnection *connection)
{
    const QueueUrl *url = connection->url;
    connection->context = redisConnectNonBlock(url->host, url->port);
    if (connection->context->err != 0)
        return;
    fcntl(connection->context->fd, F_SETFD, FD_CLOEXEC);
    if (url->user != NULL)
        SEND(connection, "AUTH", url->user, url->password);
    else if (url->password != NULL)
        SEND(connection, "AUTH", url->password);
    if (url->database != NULL)
        SEND(connection, "SELECT", url->database);
    /* Before it has a login, a server takes a long command for an attack and hangs up. */
    SEND(connection, "PING");
    SEND(connection, "SCRIPT", "LOAD", connection->script);
}

void queue_connection_call(QueueConnection *connection, const char *key, const char *argument,
                           int64_t now)
{
    if (connection->context == NULL)
        connect_anew(connection);
    SEND(connection, "EVALSHA", connection->script_hash, "1", key, argument);
    connection->heard_at = now;
    connection->is_writing = true;
    if (connection->context->err == 0)
        watch(connection);
}

static QueueConnectionState end_with(QueueConnection *connection, QueueConnectionState state,
                                     const char *problem, char **out_text)
{
    /* A server quotes a command that it does not know, and names a user who may not run one. */
    g_autoptr(GRegex) login =
        g_regex_new(", with args beginning.*|(?<=^NOPERM User) .*?(?= has no)",
                    G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    *out_text = g_regex_replace_literal(login, problem, -1, 0, "", 0, NULL);
    hang_up(connection);
    return state;
}

static QueueConnectionState take_reply(QueueConnection *connection, const redisReply *reply,
                                       char **out_text)
{
    connection->awaited--;
    if (reply->type == REDIS_REPLY_ERROR) {
        bool passes = g_regex_match_simple(
            "^(LOADING|BUSY|NOSCRIPT|READONLY|MASTERDOWN|TRYAGAIN|CLUSTERDOWN|ERR max number)",
            reply->str, G_REGEX_RAW, 0);
        return end_with(connection, passes ? QUEUE_CONNECTION_DROPPED : QUEUE_CONNECTION_REFUSED,
                        reply->str, out_text);
    }
    if (connection->awaited > 0)
        return QUEUE_CONNECTION_WAITING;
    if (reply->type != REDIS_REPLY_STRING)
        return end_with(connection, QUEUE_CONNECTION_REFUSED, "its answer is not the queue's",
                        out_text);
    *out_text = g_strndup(reply->str, reply->len);
    return QUEUE_CONNECTION_ANSWERED;
}

static void move_bytes(QueueConnection *connection, int64_t now)
{
    int is_written = !connection->is_writing;
    /* Reading first finds the reason of a server that has hung up. */
    if ((connection->ready & ~G_IO_OUT) != 0)
        redisBufferRead(connection->context);
    else if (connection->ready != 0)
        redisBufferWrite(connection->context, &is_written);
    connection->is_writing = !is_written;
    connection->heard_at = connection->ready != 0 ? now : connection->heard_at;
    connection->ready = 0;
}

QueueConnectionState queue_connection_poll(QueueConnection *connection, int64_t now,
                                           char **out_text)
{
    if (connection->awaited == 0)
        return QUEUE_CONNECTION_IDLE;
    move_bytes(connection, now);
    redisContext *context = connection->context;
    for (void *reply = NULL; context->err == 0 &&
                             redisGetReplyFromReader(context, &reply) == REDIS_OK &&
                             reply != NULL;) {
        QueueConnectionState state = take_reply(connection, reply, out_text);
        g_clear_pointer(&reply, freeReplyObject);
        if (state != QUEUE_CONNECTION_WAITING)
            return state;
    }
    if (context->err != 0)
        return end_with(connection,
                        context->err == REDIS_ERR_PROTOCOL ? QUEUE_CONNECTION_REFUSED
                                                           : QUEUE_CONNECTION_DROPPED,
                        context->errstr, out_text);
    if (now - connection->heard_at > SILENCE_USEC)
        return end_with(connection, QUEUE_CONNECTION_DROPPED, "it does not answer", out_text);
    watch(connection);
    return QUEUE_CONNECTION_WAITING;
}
