/* The addresses that a lane's processes read back from their sockets: with the ports that they
 * asked for, and not the machine's. */
#pragma once
#include "lane/net/outbound_config.h"
#include "lane/ports/socket_copies.h"

/* Before the rest. `config` has to last. */
void socket_ends_serve(const OutboundConfig *config);

/* Notes a socket's addresses while it still has its copy. `peer` is NULL for a listener. */
void socket_ends_note(const CallerSocket *socket, const Address *peer);

/* The machine's port to which a socket without a copy is connected; or 0. */
int socket_ends_peer_port(const CallerSocket *socket);

/* A CallHandler for getsockname and getpeername. */
int socket_ends_handle_read(Call *call);
