#include "lane/net/address.h"

#include <arpa/inet.h>
#include <string.h>

Address address_with_port(Address address, int port)
{
    /* The port is at the same place in both families. */
    address.v4.sin_port = htons((uint16_t)port);
    return address;
}

Address address_loopback(int family, int port)
{
    Address address = {.v6 = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback}};
    if (family == AF_INET)
        address = (Address){.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    return address_with_port(address, port);
}

bool address_read(Address *out, const void *raw, size_t length)
{
    *out = (Address){.v6 = {0}};
    memcpy(out, raw, MIN(length, sizeof *out));
    int family = out->any.sa_family, port = address_port(out);
    if ((family != AF_INET && family != AF_INET6) ||
        length < MIN(address_size(out), offsetof(struct sockaddr_in6, sin6_scope_id)))
        return false;
    if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&out->v6.sin6_addr)) {
        struct in_addr inner = {out->v6.sin6_addr.s6_addr32[3]};
        *out = address_loopback(AF_INET, port);
        out->v4.sin_addr = inner;
    }
    if (out->any.sa_family == AF_INET ? out->v4.sin_addr.s_addr == htonl(INADDR_ANY)
                                      : IN6_IS_ADDR_UNSPECIFIED(&out->v6.sin6_addr))
        *out = address_loopback(out->any.sa_family, port);
    return true;
}

int address_port(const Address *address)
{
    return ntohs(address->v4.sin_port);
}

socklen_t address_size(const Address *address)
{
    return address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
}

const void *address_bytes(const Address *address, size_t *out_length)
{
    bool is_v4 = address->any.sa_family == AF_INET;
    *out_length = is_v4 ? sizeof address->v4.sin_addr : sizeof address->v6.sin6_addr;
    return is_v4 ? (const void *)&address->v4.sin_addr : (const void *)&address->v6.sin6_addr;
}

bool address_is_loopback(const Address *address)
{
    return address->any.sa_family == AF_INET
               ? ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
               : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

bool address_is_among(const Address *address, const GArray *addresses)
{
    size_t length, other_length;
    const void *bytes = address_bytes(address, &length);
    for (size_t i = 0; i < addresses->len; i++) {
        const void *other = address_bytes(&g_array_index(addresses, Address, i), &other_length);
        if (length == other_length && memcmp(bytes, other, length) == 0)
            return true;
    }
    return address_is_loopback(address);
}

char *address_text(const Address *address)
{
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(address->any.sa_family, address_bytes(address, &(size_t){0}), text, sizeof text);
    return address->any.sa_family == AF_INET
               ? g_strdup_printf("%s:%d", text, address_port(address))
               : g_strdup_printf("[%s]:%d", text, address_port(address));
}

char *port_claim_name(int port, bool is_udp)
{
    return g_strdup_printf("localhost:%d%s", port, is_udp ? "/udp" : "");
}

bool socket_is_connected(int fd)
{
    return getpeername(fd, &(Address){0}.any, &(socklen_t){sizeof(Address)}) == 0;
}

bool address_of_interface(const struct ifaddrs *entry, Address *out)
{
    int family = entry->ifa_addr != NULL ? entry->ifa_addr->sa_family : AF_UNSPEC;
    return (family == AF_INET || family == AF_INET6) &&
           address_read(out, entry->ifa_addr, address_size((Address *)entry->ifa_addr)) &&
           !(out->any.sa_family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&out->v6.sin6_addr));
}

GArray *addresses_of_machine(void)
{
    GArray *addresses = g_array_new(false, false, sizeof(Address));
    struct ifaddrs *all = NULL;
    getifaddrs(&all);
    for (const struct ifaddrs *each = all; each != NULL; each = each->ifa_next) {
        Address address;
        if (address_of_interface(each, &address) && !address_is_among(&address, addresses))
            g_array_append_val(addresses, address);
    }
    freeifaddrs(all);
    return addresses;
}
