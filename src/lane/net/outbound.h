/* The way out of a lane's network. Runs in the keeper, which is outside it.
 *
 * A connection that nothing in the lane would take gets a socket made outside, in place of its own.
 * No byte passes through lanes after that. */
#pragma once
#include "lane/net/address.h"

/* The descriptors, made inside the lane, that the outbound handler works with. */
enum {
    OUTBOUND_TRAP,
    OUTBOUND_DIAG,
    OUTBOUND_RAW_V4,
    OUTBOUND_RAW_V6, /* missing on a machine without IPv6 */
    OUTBOUND_FDS,
};

typedef struct {
    const int *fds;
    const GArray *machine;       /* its Addresses */
    const char *const *reserved; /* as in LaneSpec */
    int outside_diag;
} OutboundConfig;

/* Whether traffic for that address must never reach the machine. */
bool outbound_is_reserved(const OutboundConfig *config, const Address *to);

/* Serves on the main loop from now on, and sends "outbound" events. `config` has to last. */
void outbound_serve(OutboundConfig *config);
