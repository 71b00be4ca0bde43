/* Framed messages over a TCP socket, on the main loop. Neither direction ever blocks. */
#pragma once
#include "base/frames.h"

typedef struct Connection Connection;

/* Neither call may free the connection. */
typedef struct {
    void (*frame)(Connection *connection, const char *body, size_t length, void *data);
    /* Called once. `invalid` is true when the peer sent something that is no frame. */
    void (*closed)(Connection *connection, bool invalid, void *data);
} ConnectionListener;

/* Takes `fd`, which must be non-blocking. */
Connection *connection_new(int fd, const Framing *framing, const ConnectionListener *listener,
                           void *data);
void connection_free(Connection *connection);

void connection_send(Connection *connection, const GString *body);

/* Delivers all that has arrived, now: the last words of a peer that has exited. */
void connection_drain(Connection *connection);
