/* The server on which each lane has a database. `server` is HOST:PORT, or a Unix socket's path. */
#pragma once
#include "base/error.h"

/* What Claims call it: a name for each of its addresses. */
char **shared_server_names(const char *server);

/* Fails unless it accepts a connection. Blocks for a few seconds at most. */
bool shared_server_reach(const char *server, GError **error);
