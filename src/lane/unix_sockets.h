/* Unix sockets that a lane's processes serve. */
#pragma once
#include <glib.h>
#include <sys/types.h>

/* The process at the other end, or 0. */
pid_t unix_socket_peer(int fd);

/* Non-blocking connections, as ints, to at most `limit` sockets in `folder` whose name starts with
 * `prefix` and whose server was started with `variable` ("NAME=value"). In the order of their
 * names. */
GArray *unix_sockets_connect(const char *folder, const char *prefix, const char *variable,
                             size_t limit);
