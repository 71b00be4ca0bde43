/* Which calls of a lane are held, and who answers each. */
#pragma once
#include "lane/calls/trap.h"

/* In the agent. With `has_way_out`, the calls of lane/net/outbound.h are held too. Returns as
 * trap_install does. */
int watch_install(bool has_way_out, GError **error);

/* In the keeper: answers them on the main loop from now on. */
void watch_serve(int trap, pid_t agent, const char *scratch);
