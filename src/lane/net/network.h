/* A lane's loopback. Runs in the agent. */
#pragma once
#include "base/error.h"
#include "lane/net/outbound.h"

typedef struct {
    char *usual_ports; /* the ephemeral range to return to; NULL on a shared network */
    int awaited;       /* hosts that have yet to connect */
} Network;

/* What a new network namespace copies from the machine's. */
typedef struct {
    char *unprivileged_port; /* the lowest that any user may bind, as text; NULL when unknown */
    GArray *addresses;
} MachineNetwork;

MachineNetwork network_of_machine(void);

/* Brings up the loopback in a new network namespace, with the machine's addresses on it too. */
bool network_set_up(Network *network, const MachineNetwork *machine, GError **error);

/* A NETLINK_SOCK_DIAG socket for the network of this process, or -1. */
int network_open_diag(GError **error);

/* Fills in the descriptors for the keeper's outbound handler, and returns their count; 0 on
 * failure. A lane that has this way out also gets an interface like the machine's. */
size_t network_open_outbound(int fds[OUTBOUND_FDS], GError **error);

/* See lane_listen and lane_connected. */
int network_listen(Network *network, int *out_port, GError **error);
void network_connected(Network *network);
