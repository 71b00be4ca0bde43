/* Calls to connect by a lane's processes, each held by the kernel until the keeper answers it. */
#pragma once
#include "base/error.h"

#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>

/* Holds the calls of this process and of all that it starts. Returns the descriptor through which
 * they are answered, or -1. Needs the privilege of the namespace's first process. */
int connect_trap_install(GError **error);

typedef struct {
    int trap;
    uint64_t id;
    pid_t thread;
    int number; /* of the socket, in its process */
    struct sockaddr_storage address;
    socklen_t length; /* 0 when the address could not be read */
    /* After connect_trap_socket. */
    pid_t process;
    int process_fd, socket_fd;
} TrappedConnect;

/* Takes the next call. Each that it returns true for needs one connect_trap_answer. */
bool connect_trap_receive(int trap, TrappedConnect *call);

/* The caller's socket, which the TrappedConnect owns; or -1. */
int connect_trap_socket(TrappedConnect *call);

/* A new socket of this process's namespace, with the caller's options; or -1. */
int connect_trap_make_replacement(TrappedConnect *call);

/* Puts `replacement` in the place of the caller's socket, in its descriptors and its epoll sets. */
bool connect_trap_replace(TrappedConnect *call, int replacement);

enum {
    CONNECT_PROCEED = -1
};

/* `outcome` is 0, an errno, or CONNECT_PROCEED to let the kernel make the call. Clears the
 * TrappedConnect. */
void connect_trap_answer(TrappedConnect *call, int outcome);

/* An integer option of a socket, or -1. */
int socket_option(int fd, int name);
