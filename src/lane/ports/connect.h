/* Connections from a lane that maps its ports: to its own listener if it has one on that port, and
 * else to the machine or beyond, with a claim. */
#pragma once
#include "lane/calls/call.h"
#include "lane/net/outbound_config.h"

/* Before the handler is called. `config` has to last. A lane that `is_sealed` reaches only itself.
 */
void mapped_connect_serve(const OutboundConfig *config, bool is_sealed);

/* A CallHandler. */
int mapped_handle_connect(Call *call);
