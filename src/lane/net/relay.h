/* Carries datagrams that are sent without a connect, which the outbound handler cannot see coming.
 */
#pragma once
#include "lane/net/outbound_config.h"

/* In the lane: the socket through which the relay hears and answers them; or -1. */
int relay_open_raw(int family);

/* In the keeper: serves on the main loop from now on. */
void relay_serve(const OutboundConfig *config);
