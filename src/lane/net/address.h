/* IP addresses with their ports. */
#pragma once
#include <glib.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <stdbool.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

/* A socket's own address and its peer's, whose port is 0 when it has none. */
typedef struct {
    Address own, peer;
} SocketEnds;

/* Where a connection to `raw` would go: an IPv4-mapped address is IPv4, and the wildcard is the
 * loopback. False for another family, or too few bytes. */
bool address_read(Address *out, const void *raw, size_t length);

Address address_loopback(int family, int port);
Address address_with_port(Address address, int port);

int address_port(const Address *address);
socklen_t address_size(const Address *address);

/* The IP address alone, in network order. */
const void *address_bytes(const Address *address, size_t *out_length);

bool address_is_loopback(const Address *address);

/* Whether it is the loopback, or one of `addresses` but for the port. */
bool address_is_among(const Address *address, const GArray *addresses);

/* "10.0.0.5:5432", for the caller to free. */
char *address_text(const Address *address);

/* What a Claim calls a port of the machine, at any of its addresses. */
char *port_claim_name(int port, bool is_udp);

bool socket_is_connected(int fd);

/* The IP address of that entry. False when it has none, or a link-local one. */
bool address_of_interface(const struct ifaddrs *entry, Address *out);

/* The Addresses of this namespace's interfaces, but for the loopback's and link-local ones. */
GArray *addresses_of_machine(void);
