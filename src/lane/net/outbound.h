/* The way out of a lane's network. Runs in the keeper, which is outside it.
 *
 * A connection that nothing in the lane would take gets a socket made outside, in place of its own.
 * No byte passes through lanes after that. */
#pragma once
#include "lane/calls/call.h"
#include "lane/net/outbound_config.h"

/* Before the handlers are called. It also starts the relay and the way in. `config` has to last. */
void outbound_serve(const OutboundConfig *config);

/* Two CallHandlers. */
int outbound_handle_connect(Call *call);
int outbound_handle_bind(Call *call);
