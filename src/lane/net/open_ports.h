/* The listeners that the keeper has on the machine, each for one in its lane. They pass every
 * connection on to that one, and close soon after it. */
#pragma once
#include "lane/net/outbound_config.h"

/* Before the rest. `config` has to last. */
void open_ports_serve(const OutboundConfig *config);

/* Listens on `address`, as a socket of the lane now does; `is_v6_only` is that socket's option.
 * Does nothing when the machine has the port in use, or too many are open. */
void open_ports_add(const Address *address, bool is_v6_only);

/* Closes those whose listener in the lane has gone: with that number, or with 0 on any. */
void open_ports_close_unused(int number);

/* Whether the keeper of any lane on the machine has that port open. */
bool port_leads_into_lane(int port);
