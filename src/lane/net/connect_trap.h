/* The socket and the address of a held call such as connect, and how that socket is replaced. */
#pragma once
#include "base/error.h"
#include "lane/calls/trap.h"
#include "lane/net/address.h"

#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>

typedef struct {
    const TrappedCall *trapped;
    int number; /* of the socket, in its process */
    struct sockaddr_storage address;
    socklen_t length; /* 0 when the address could not be read */
    /* After connect_trap_socket. */
    pid_t process;
    int process_fd, socket_fd;
} TrappedConnect;

/* For a call whose first argument is a socket. It has no address. */
TrappedConnect connect_trap_begin(const TrappedCall *trapped);

/* For a call whose arguments are a socket, an address and its length. */
TrappedConnect connect_trap_read(const TrappedCall *trapped);
void connect_trap_clear(TrappedConnect *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrappedConnect, connect_trap_clear)

/* An IP address as the caller wrote it. */
Address connect_trap_address(const TrappedConnect *call);

/* Whether the address is the name of a Unix socket, and whether that has no file. */
bool connect_trap_has_name(const TrappedConnect *call);
bool connect_trap_is_abstract(const TrappedConnect *call);

/* That name. An abstract one has "@" for each NUL. */
char *connect_trap_name(const TrappedConnect *call);

/* Whether a socket on the caller's network has such a name. A server that has closed its socket
 * leaves a file behind, but does not count. */
bool connect_trap_sees_name(const TrappedCall *call, const char *name);

/* The caller's socket, which the TrappedConnect owns; or -1. */
int connect_trap_socket(TrappedConnect *call);

/* A new socket of this process's namespace, with the caller's options; or -1. */
int connect_trap_make_replacement(TrappedConnect *call);

/* Puts `replacement` in the place of the caller's socket, in its descriptors and its epoll sets. */
bool connect_trap_replace(TrappedConnect *call, int replacement);

/* An integer option of a socket, or -1. */
int socket_option(int fd, int name);
int socket_level_option(int fd, int level, int name);
