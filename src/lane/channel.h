/* Messages between the dispatcher and a lane: a list of words and a few descriptors.
 *
 * Requests, on the control socket:
 *   SCRATCH KEPT KIND NETWORK RESERVED LINKS FILE_LIMIT LOGS (KIND PATH NAME)...
 *                                     first -> "ready" PID LOST SEALED UNWATCHED TMPDIR
 *                                              + root and perhaps the store in memory
 *                                              | "failed" WHY
 *   "listen"                                -> "ok" PORT + socket | "failed" WHY
 *   "connected"
 *   "socket" DOMAIN PORT                    -> "ok" + socket
 *   "spawn" ID FOLDER FLAGS COUNT ARG... VARIABLE...  + stdout, stderr and perhaps stdin
 *   "own" ID
 *   "signal" ID NUMBER
 *   "strays" ID                             -> "ok" COUNT
 *   "sweep"
 * Events, on the other socket:
 *   "exited" ID STATUS LEFTOVER...
 *   "claim" KIND NAME ID TICKET DELETES     <- "allow" TICKET ALLOWANCE, whenever it may go on
 *                                           <- "close", after which none may
 *   "warning" TEXT
 *   "emptied"                               last, when the lane has no process left
 * Closing the control socket ends the lane. Its files stay until the other is closed too.
 */
#pragma once
#include "base/collections.h"
#include <stdbool.h>

/* The descriptors that a lane starts with. */
enum {
    CHANNEL_CONTROL_FD = 3,
    CHANNEL_EVENTS_FD,
    CHANNEL_HELD_FD,
    CHANNEL_FIRST_FREE_FD,
};

#define CHANNEL_MAX_FDS 4

typedef struct {
    char **words;
    size_t count;
    int fds[CHANNEL_MAX_FDS]; /* -1 when absent */
} Message;

#define MESSAGE_INIT                                                                               \
    {                                                                                              \
        .fds = { -1, -1, -1, -1 }                                                                  \
    }

void message_clear(Message *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Message, message_clear)

/* Whether the message is `verb` followed by at least `arguments` words. */
bool message_is(const Message *message, const char *verb, size_t arguments);
int message_number(const Message *message, size_t index);

/* Both set errno on failure. Receiving fails with EPIPE when the peer has gone. */
bool channel_send(int fd, const char *const *words, const int *fds, size_t fd_count);
bool channel_receive(int fd, Message *out);
