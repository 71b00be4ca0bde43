/* A lane's loopback. Runs in the agent. */
#pragma once
#include "base/error.h"

typedef struct {
    char *usual_ports; /* the ephemeral range to return to; NULL on a shared network */
    int awaited;       /* hosts that have yet to connect */
} Network;

/* The lowest port that any user may bind, as the text of its setting; NULL when unknown. */
char *network_unprivileged_port(void);

/* Brings up 127.0.0.1 and ::1 in a new network namespace. */
bool network_set_up(Network *network, const char *unprivileged_port, GError **error);

/* See lane_listen and lane_connected. */
int network_listen(Network *network, int *out_port, GError **error);
void network_connected(Network *network);
