/* Binding and listening in a lane that maps its ports. A TCP port that a test chooses is private.
 * A UDP port and a Unix socket's name are the machine's, so they are claimed. */
#pragma once
#include "lane/calls/call.h"
#include "lane/net/outbound_config.h"

/* Before the handlers are called. `config` has to last. */
void mapped_bind_serve(const OutboundConfig *config);

/* Two CallHandlers. */
int mapped_handle_bind(Call *call);
int mapped_handle_listen(Call *call);
