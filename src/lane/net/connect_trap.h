/* The socket and the address of a held call such as connect, and how that socket is replaced. */
#pragma once
#include "base/error.h"
#include "lane/calls/trap.h"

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

/* The caller's socket, which the TrappedConnect owns; or -1. */
int connect_trap_socket(TrappedConnect *call);

/* A new socket of this process's namespace, with the caller's options; or -1. */
int connect_trap_make_replacement(TrappedConnect *call);

/* Puts `replacement` in the place of the caller's socket, in its descriptors and its epoll sets. */
bool connect_trap_replace(TrappedConnect *call, int replacement);

/* An integer option of a socket, or -1. */
int socket_option(int fd, int name);
