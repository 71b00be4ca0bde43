/* Calls one Lua script on a Redis server, one call at a time, and never blocks but to look up the
 * host's name. */
#pragma once
#include "queue/url.h"

#include <stdint.h>

typedef struct QueueConnection QueueConnection;

typedef enum {
    QUEUE_CONNECTION_IDLE,
    QUEUE_CONNECTION_WAITING,
    QUEUE_CONNECTION_ANSWERED,
    QUEUE_CONNECTION_DROPPED, /* the call may or may not have run; the next one connects anew */
    QUEUE_CONNECTION_REFUSED, /* it would be no use to try again */
} QueueConnectionState;

/* Borrows both. `changed` is called from the main loop when queue_connection_poll has something to
 * do. */
QueueConnection *queue_connection_new(const QueueUrl *url, const char *script,
                                      void (*changed)(void *data), void *data);
void queue_connection_free(QueueConnection *connection);

/* For an idle connection. */
void queue_connection_call(QueueConnection *connection, const char *key, const char *argument,
                           int64_t now);

/* Each of the last three states comes once, with the script's text or the problem in *out_text,
 * which the caller frees. */
QueueConnectionState queue_connection_poll(QueueConnection *connection, int64_t now,
                                           char **out_text);
