/* Requests to the kernel about the network namespace in which a socket was made. */
#pragma once
#include "lane/net/address.h"

#include <stdint.h>

enum {
    LOOPBACK_INDEX = 1
};

/* These take a NETLINK_ROUTE socket. `index` is an interface's. */
bool netlink_add_address(int fd, int index, const Address *address);
bool netlink_remove_address(int fd, int index, const Address *address);
/* The link is up. `hardware` is an Ethernet address, or NULL for any. */
bool netlink_add_link(int fd, const char *kind, const char *name, const uint8_t *hardware);
/* Delivers UDP for any address locally, where a raw socket sees it. */
bool netlink_catch_udp(int fd, int family);

/* Takes a NETLINK_SOCK_DIAG socket. Whether a socket would take a connection or a datagram for
 * `to`. `from` may be NULL. `protocol` is IPPROTO_TCP or IPPROTO_UDP. */
bool netlink_has_receiver(int fd, int protocol, const Address *from, const Address *to);

/* The same for any sender, or for the loopback's port in either family: a client tries "localhost"
 * in both, and a server may listen in only one. */
bool netlink_has_local_receiver(int fd, int protocol, const Address *to);

/* Takes such a socket too. Tells of each TCP socket of the family that a process has. */
typedef void (*SocketVisitor)(ino_t inode, const SocketEnds *ends, void *data);
void netlink_list_sockets(int fd, int family, SocketVisitor visit, void *data);

/* Whether the kernel answers such questions. One that cannot says that there is no receiver. */
bool netlink_sees_listeners(int fd);

/* Sends IPv4 multicast over the loopback, so that a group can be joined. */
bool netlink_route_groups(int fd);
