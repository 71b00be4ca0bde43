/* Ports and displays on the machine's own network, shared out among every lanes that runs on it. */
#pragma once
#include <stdbool.h>

/* Whether a server of the machine has that TCP port. */
bool port_is_taken(int port);

/* Each gives a free number, and a descriptor that keeps it ours until it is closed; or 0. */
int port_reserve(int *out_fd);
int display_reserve(int *out_fd);

/* Such a descriptor for a port that the kernel has chosen; or -1 when another has it. */
int port_hold(int port);

/* Whether any lanes on the machine has that port from port_reserve. */
bool port_is_reserved(int port);
