/* What the keeper needs to carry a lane's traffic out, and which addresses must stay inside. */
#pragma once
#include "lane/net/address.h"

/* The descriptors, made inside the lane, that the outbound handler works with. */
enum {
    OUTBOUND_DIAG,
    OUTBOUND_RAW_V4,
    OUTBOUND_RAW_V6, /* missing on a machine without IPv6 */
    OUTBOUND_FDS,
};

typedef struct {
    const int *fds;
    const GArray *machine;       /* its Addresses */
    const char *const *reserved; /* as in LaneSpec */
    const char *scratch;         /* as in LaneSpec */
    int outside_diag;
} OutboundConfig;

/* Whether traffic for that address must never reach the machine. */
bool outbound_is_reserved(const OutboundConfig *config, const Address *to);

/* The port of the machine that stands for that address, and is the lane's own; or 0. */
int outbound_published_port(const OutboundConfig *config, const Address *to);

/* As outbound_is_reserved, for a Unix socket. */
bool outbound_is_reserved_name(const OutboundConfig *config, const char *name);

/* Whether the socket was made in the lane's network. */
bool outbound_is_inside(const OutboundConfig *config, int fd);
