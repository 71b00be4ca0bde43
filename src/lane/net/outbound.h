/* The way out of a lane's network. Runs in the keeper, which is outside it.
 *
 * A connection that nothing in the lane would take gets a socket made outside, in place of its own.
 * No byte passes through lanes after that. */
#pragma once
#include "lane/net/outbound_config.h"

/* Serves on the main loop from now on, and sends "outbound" events. `config` has to last. */
void outbound_serve(OutboundConfig *config);
