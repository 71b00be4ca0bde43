/* A default container lets no process take another's descriptor. So the keeper makes each TCP
 * socket of the lane itself, and keeps a copy through which it can bind or connect that socket. A
 * copy would keep a port or a connection open, so it is closed as soon as the socket has either. */
#pragma once
#include "lane/calls/call.h"

typedef enum {
    SOCKET_OTHER,
    SOCKET_TCP,
    SOCKET_UDP,
} SocketKind;

/* The socket in the first argument of a held call. */
typedef struct {
    SocketKind kind;
    int family;
    ino_t inode;
    int copy; /* -1 for none */
} CallerSocket;

/* A CallHandler for `socket`. */
int socket_copies_handle_socket(Call *call);

CallerSocket socket_copies_find(const TrappedCall *call);

/* After a bind, or a connection that failed: closes the copy soon after the caller's socket. */
void socket_copies_watch(const TrappedCall *call, const CallerSocket *socket);

/* Does so now, for each such socket that has been closed. */
void socket_copies_close_unused(void);

void socket_copies_close(CallerSocket *socket);
