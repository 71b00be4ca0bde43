/* The way out of a lane's network. Runs in the keeper, which is outside it.
 *
 * A connection that nothing in the lane would take gets a socket made outside, in place of its own.
 * No byte passes through lanes after that. */
#pragma once
#include "lane/net/address.h"

/* The descriptors, made inside the lane, that the passage works with. */
enum {
    PASSAGE_TRAP,
    PASSAGE_DIAG,
    PASSAGE_RAW_V4,
    PASSAGE_RAW_V6, /* missing on a machine without IPv6 */
    PASSAGE_FDS,
};

typedef struct {
    const int *fds;
    const GArray *machine;       /* its Addresses */
    const char *const *reserved; /* as in LaneSpec */
    int outside_diag;
} Border;

/* Whether traffic for that address must never reach the machine. */
bool border_reserves(const Border *border, const Address *to);

/* Serves on the main loop from now on, and sends "dialed" news. `border` has to last. */
void passage_serve(Border *border);
