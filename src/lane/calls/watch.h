/* Which calls of a lane are held, and who answers each. */
#pragma once
#include "lane/calls/trap.h"
#include "lane/net/outbound_config.h"
#include "lane/spec.h"

/* In the agent. With `has_way_out`, the calls of lane/net/outbound.h are held too. Returns as
 * trap_install does. */
int watch_install(const LaneSpec *spec, bool has_way_out, GError **error);

/* In the keeper: answers them on the main loop from now on. Both pointers have to last. */
void watch_serve(int trap, const LaneSpec *spec, const OutboundConfig *config, pid_t agent);
