/* Connections from the machine to a port that a test has opened in its lane. Runs in the keeper.
 *
 * A TCP socket that asks for any port gets one that is free on the machine too. A listener on such
 * a port is opened to the machine, and one on a port that the test chose stays private. */
#pragma once
#include "lane/calls/call.h"
#include "lane/net/outbound_config.h"

/* Both before the handlers are called, in any order. `config` has to last. */
void inbound_serve(const OutboundConfig *config);
void inbound_set_agent(pid_t agent);

/* Two CallHandlers, of which the first is for a bind to port 0. */
int inbound_handle_bind(Call *call);
int inbound_handle_listen(Call *call);
