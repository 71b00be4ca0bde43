#include "lane/net/netlink.h"

#include "base/files.h"

#include <linux/fib_rules.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

enum {
    UDP_TABLE = 100
};

#define CREATE (NLM_F_CREATE | NLM_F_ACK)

static GByteArray *begin(int type, int flags, const void *head, size_t length)
{
    struct nlmsghdr header = {.nlmsg_type = type, .nlmsg_flags = NLM_F_REQUEST | flags};
    GByteArray *message = g_byte_array_append(g_byte_array_new(), (void *)&header, sizeof header);
    return g_byte_array_append(message, head, length);
}

static void add(GByteArray *message, int type, const void *value, size_t length)
{
    struct rtattr attribute = {RTA_LENGTH(length), type};
    g_byte_array_append(message, (void *)&attribute, sizeof attribute);
    g_byte_array_append(message, value, length);
    g_byte_array_append(message, (const guint8 *)"\0\0\0", RTA_ALIGN(length) - length);
}

/* Frees the message. The kernel answers before send returns. */
static bool send_request(int fd, GByteArray *message)
{
    memcpy(message->data, &message->len, sizeof(uint32_t));
    bool is_sent = send(fd, message->data, message->len, 0) >= 0;
    g_byte_array_unref(message);
    return is_sent;
}

static bool ask(int fd, GByteArray *message)
{
    struct {
        struct nlmsghdr header;
        int error;
    } reply;
    bool answered =
        send_request(fd, message) && recv(fd, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply;
    return answered && (reply.header.nlmsg_type != NLMSG_ERROR || reply.error == 0);
}

static bool change_address(int fd, int type, int flags, int index, const Address *address)
{
    size_t length;
    const void *bytes = address_bytes(address, &length);
    struct ifaddrmsg head = {.ifa_family = address->any.sa_family,
                             .ifa_prefixlen = 8 * length,
                             .ifa_flags = IFA_F_NODAD,
                             .ifa_index = index};
    GByteArray *message = begin(type, flags, &head, sizeof head);
    add(message, IFA_LOCAL, bytes, length);
    return ask(fd, message);
}

bool netlink_add_address(int fd, int index, const Address *address)
{
    return change_address(fd, RTM_NEWADDR, CREATE, index, address);
}

bool netlink_remove_address(int fd, int index, const Address *address)
{
    return change_address(fd, RTM_DELADDR, NLM_F_ACK, index, address);
}

static void add_text(GByteArray *message, int type, const char *text)
{
    add(message, type, text, strlen(text) + 1);
}

bool netlink_add_link(int fd, const char *kind, const char *name, const uint8_t *hardware)
{
    g_autoptr(GByteArray) info = g_byte_array_new();
    add_text(info, IFLA_INFO_KIND, kind);
    struct ifinfomsg head = {.ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    GByteArray *message = begin(RTM_NEWLINK, CREATE, &head, sizeof head);
    add_text(message, IFLA_IFNAME, name);
    if (hardware != NULL)
        add(message, IFLA_ADDRESS, hardware, ETHER_ADDR_LEN);
    add(message, IFLA_LINKINFO, info->data, info->len);
    return ask(fd, message);
}

bool netlink_route_groups(int fd)
{
    struct rtmsg head = {.rtm_family = AF_INET,
                         .rtm_dst_len = 4,
                         .rtm_table = RT_TABLE_LOCAL,
                         .rtm_protocol = RTPROT_STATIC,
                         .rtm_scope = RT_SCOPE_LINK,
                         .rtm_type = RTN_UNICAST};
    GByteArray *route = begin(RTM_NEWROUTE, CREATE, &head, sizeof head);
    add(route, RTA_DST, &(uint32_t){htonl(INADDR_UNSPEC_GROUP)}, sizeof(uint32_t));
    add(route, RTA_OIF, &(int){LOOPBACK_INDEX}, sizeof(int));
    return ask(fd, route);
}

bool netlink_catch_udp(int fd, int family)
{
    struct rtmsg route_head = {.rtm_family = family,
                               .rtm_table = UDP_TABLE,
                               .rtm_protocol = RTPROT_STATIC,
                               .rtm_scope = RT_SCOPE_HOST,
                               .rtm_type = RTN_LOCAL};
    GByteArray *route = begin(RTM_NEWROUTE, CREATE, &route_head, sizeof route_head);
    add(route, RTA_OIF, &(int){LOOPBACK_INDEX}, sizeof(int));
    if (!ask(fd, route))
        return false;
    struct fib_rule_hdr rule_head = {.family = family, .table = UDP_TABLE, .action = FR_ACT_TO_TBL};
    GByteArray *rule = begin(RTM_NEWRULE, CREATE, &rule_head, sizeof rule_head);
    add(rule, FRA_IP_PROTO, &(uint8_t){IPPROTO_UDP}, 1);
    return ask(fd, rule);
}

static void put(const Address *address, __be32 *ip, __be16 *port)
{
    size_t length;
    const void *bytes = address_bytes(address, &length);
    memcpy(ip, bytes, length);
    *port = address->v4.sin_port;
}

bool netlink_has_receiver(int fd, int protocol, const Address *from, const Address *to)
{
    Address anyone = address_loopback(to->any.sa_family, 0);
    from = from != NULL ? from : &anyone;
    struct inet_diag_req_v2 head = {
        .sdiag_family = to->any.sa_family,
        .sdiag_protocol = protocol,
        .idiag_states = UINT32_MAX,
        .id = {.idiag_if = LOOPBACK_INDEX,
               .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
    /* For TCP the kernel wants the socket's own view, and for UDP the datagram's. */
    put(protocol == IPPROTO_TCP ? to : from, head.id.idiag_src, &head.id.idiag_sport);
    put(protocol == IPPROTO_TCP ? from : to, head.id.idiag_dst, &head.id.idiag_dport);
    return ask(fd, begin(SOCK_DIAG_BY_FAMILY, 0, &head, sizeof head));
}

bool netlink_has_local_receiver(int fd, int protocol, const Address *to)
{
    Address v4 = address_loopback(AF_INET, address_port(to));
    Address v6 = address_loopback(AF_INET6, address_port(to));
    return netlink_has_receiver(fd, protocol, NULL, to) ||
           netlink_has_receiver(fd, protocol, NULL, &v4) ||
           netlink_has_receiver(fd, protocol, NULL, &v6);
}

static Address take(int family, const __be32 *ip, __be16 port)
{
    Address address = address_loopback(family, ntohs(port));
    size_t length;
    void *bytes = (void *)address_bytes(&address, &length);
    memcpy(bytes, ip, length);
    return address;
}

void netlink_list_sockets(int fd, int family, SocketVisitor visit, void *data)
{
    struct inet_diag_req_v2 head = {.sdiag_family = family,
                                    .sdiag_protocol = IPPROTO_TCP,
                                    .idiag_states = ~(1U << TCP_TIME_WAIT)};
    if (!send_request(fd, begin(SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, &head, sizeof head)))
        return;
    uint32_t buffer[1 << 13];
    for (ssize_t length; (length = recv(fd, buffer, sizeof buffer, MSG_DONTWAIT)) > 0;) {
        for (struct nlmsghdr *header = (void *)buffer;
             NLMSG_OK(header, length) && header->nlmsg_type == SOCK_DIAG_BY_FAMILY;
             header = NLMSG_NEXT(header, length)) {
            const struct inet_diag_msg *found = NLMSG_DATA(header);
            SocketEnds ends = {take(family, found->id.idiag_src, found->id.idiag_sport),
                               take(family, found->id.idiag_dst, found->id.idiag_dport)};
            if (found->idiag_inode != 0)
                visit(found->idiag_inode, &ends, data);
        }
    }
}

bool netlink_sees_listeners(int fd)
{
    Address address = address_loopback(AF_INET, 0);
    autofd int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return bind(listener, &address.any, address_size(&address)) == 0 && listen(listener, 1) == 0 &&
           getsockname(listener, &address.any, &(socklen_t){sizeof address}) == 0 &&
           netlink_has_receiver(fd, IPPROTO_TCP, NULL, &address);
}
