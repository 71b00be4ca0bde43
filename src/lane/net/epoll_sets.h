/* Some programs (nginx, Asio, Netty) watch a socket before they connect it. */
#pragma once
#include "lane/calls/call.h"

/* For epoll_create and epoll_create1. */
int epoll_sets_handle_create(Call *call);

/* Wherever the process watches its descriptor `number`, makes it watch `replacement` under that
 * number. The old socket must still be open somewhere, or the kernel has forgotten it. */
void epoll_sets_move(pid_t process, int process_fd, int number, int replacement);
