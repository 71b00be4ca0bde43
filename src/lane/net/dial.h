/* Calls to connect by a lane's processes, each held by the kernel until the keeper answers it. */
#pragma once
#include "base/error.h"

#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>

/* Holds the calls of this process and of all that it starts. Returns the descriptor through which
 * they are answered, or -1. Needs the privilege of the namespace's first process. */
int dials_trap(GError **error);

typedef struct {
    int trap;
    uint64_t id;
    pid_t thread;
    int number; /* of the socket, in its process */
    struct sockaddr_storage address;
    socklen_t length; /* 0 when the address could not be read */
    /* After dial_socket. */
    pid_t process;
    int process_fd, socket_fd;
} Dial;

/* Takes the next call. Each that it returns true for needs one dial_answer. */
bool dial_receive(int trap, Dial *dial);

/* The caller's socket, which the Dial owns; or -1. */
int dial_socket(Dial *dial);

/* A new socket of this process's namespace, with the caller's options; or -1. */
int dial_make_twin(Dial *dial);

/* Puts `twin` in the place of the caller's socket, in its descriptors and its epoll sets. */
bool dial_replace(Dial *dial, int twin);

enum {
    DIAL_PROCEED = -1
};

/* `outcome` is 0, an errno, or DIAL_PROCEED to let the kernel make the call. Clears the Dial. */
void dial_answer(Dial *dial, int outcome);

/* An integer option of a socket, or -1. */
int socket_option(int fd, int name);
