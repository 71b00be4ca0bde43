/* Unix sockets in a lane that maps its ports. Their names are the machine's, so each is claimed,
 * unless it lies in the lane's own folders or a process of the lane has bound it. */
#pragma once
#include "lane/calls/call.h"
#include "lane/net/connect_trap.h"
#include "lane/net/outbound_config.h"

/* Both return as a CallHandler does. */
int unix_names_bind(Call *call, const TrappedConnect *asked);
int unix_names_connect(Call *call, const TrappedConnect *asked, const OutboundConfig *config);
