#include "lane/net/relay.h"

#include "base/files.h"
#include "lane/calls/input_writer.h"
#include "lane/net/netlink.h"

#include <glib-unix.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <string.h>

enum {
    MAX_FLOWS = 256,
    MAX_PACKET = 1 << 16,
};

/* A socket in the lane, and the one that stands for it outside. */
typedef struct {
    Address sender;
    int raw, fd;
    unsigned source;
} Flow;

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(struct in6_pktinfo))];
} PacketInfo;

static GQueue flows = G_QUEUE_INIT; /* the one that sent last comes first */

static bool set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

int relay_open_raw(int family)
{
    autofd int fd = socket(family, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, IPPROTO_UDP);
    /* Transparent, so that it may send from any address. */
    bool is_set = family == AF_INET ? set_option(fd, SOL_IP, IP_TRANSPARENT, true)
                                    : set_option(fd, SOL_IPV6, IPV6_TRANSPARENT, true) &&
                                          set_option(fd, SOL_IPV6, IPV6_RECVPKTINFO, true);
    return is_set ? g_steal_fd(&fd) : -1;
}

static uint32_t add_words(uint32_t sum, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        sum += (uint32_t)((const uint8_t *)bytes)[i] << (i % 2 == 0 ? 8 : 0);
    return sum;
}

/* A raw socket that is told to compute it also checks it, and the loopback never fills it in. */
static uint16_t checksum(const Address *from, const Address *to, const void *udp, size_t length)
{
    size_t size;
    const void *source = address_bytes(from, &size), *target = address_bytes(to, &size);
    uint32_t sum = add_words(add_words(IPPROTO_UDP + length, source, size), target, size);
    for (sum = add_words(sum, udp, length); sum > UINT16_MAX;)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    return sum == UINT16_MAX ? UINT16_MAX : htons((uint16_t)~sum);
}

static size_t set_source(PacketInfo *info, const Address *from)
{
    struct in_pktinfo v4 = {.ipi_spec_dst = from->v4.sin_addr};
    struct in6_pktinfo v6 = {.ipi6_addr = from->v6.sin6_addr};
    bool is_v4 = from->any.sa_family == AF_INET;
    size_t size = is_v4 ? sizeof v4 : sizeof v6;
    info->header = (struct cmsghdr){CMSG_LEN(size), is_v4 ? SOL_IP : SOL_IPV6,
                                    is_v4 ? IP_PKTINFO : IPV6_PKTINFO};
    memcpy(CMSG_DATA(&info->header), is_v4 ? (void *)&v4 : (void *)&v6, size);
    return CMSG_SPACE(size);
}

static gboolean on_reply(int fd, GIOCondition condition, void *data)
{
    const Flow *flow = data;
    struct {
        struct udphdr udp;
        char body[MAX_PACKET];
    } packet;
    Address from = {.v6 = {0}}, to = address_with_port(flow->sender, 0);
    ssize_t size =
        recvfrom(fd, packet.body, sizeof packet.body, 0, &from.any, &(socklen_t){sizeof from});
    if (size < 0)
        return G_SOURCE_CONTINUE;
    struct iovec whole = {&packet, sizeof packet.udp + size};
    packet.udp = (struct udphdr){.uh_sport = from.v4.sin_port,
                                 .uh_dport = flow->sender.v4.sin_port,
                                 .uh_ulen = htons((uint16_t)whole.iov_len)};
    packet.udp.uh_sum = checksum(&from, &to, &packet, whole.iov_len);
    PacketInfo info = {.bytes = {0}};
    struct msghdr message = {&to, address_size(&to), &whole, 1, &info, set_source(&info, &from)};
    sendmsg(flow->raw, &message, 0);
    return G_SOURCE_CONTINUE;
}

static int compare_sender(const void *flow, const void *sender)
{
    return memcmp(&((const Flow *)flow)->sender, sender, address_size(sender));
}

static Flow *flow_for(int raw, const Address *sender)
{
    GList *link = g_queue_find_custom(&flows, sender, compare_sender);
    if (link != NULL) {
        g_queue_unlink(&flows, link);
        g_queue_push_head_link(&flows, link);
        return link->data;
    }
    if (flows.length >= MAX_FLOWS) {
        g_autofree Flow *oldest = g_queue_pop_tail(&flows);
        g_source_remove(oldest->source);
        fd_close(&oldest->fd);
    }
    int fd = socket(sender->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return NULL;
    Flow *flow = g_new(Flow, 1);
    *flow = (Flow){*sender, raw, fd, g_unix_fd_add(fd, G_IO_IN, on_reply, flow)};
    g_queue_push_head(&flows, flow);
    return flow;
}

/* IPv4 gives the IP header with the packet, and IPv6 its target beside it. Returns where the UDP
 * header starts. */
static size_t read_target(const struct ip *packet, PacketInfo *info, Address *to)
{
    if (to->any.sa_family == AF_INET) {
        to->v4.sin_addr = packet->ip_dst;
        return (size_t)4 * packet->ip_hl;
    }
    memcpy(&to->v6.sin6_addr, CMSG_DATA(&info->header), sizeof to->v6.sin6_addr);
    return 0;
}

static bool is_group(const Address *to)
{
    return to->any.sa_family == AF_INET ? ntohl(to->v4.sin_addr.s_addr) >= INADDR_UNSPEC_GROUP
                                        : IN6_IS_ADDR_MULTICAST(&to->v6.sin6_addr);
}

static gboolean on_datagram(int raw, GIOCondition condition, void *data)
{
    const OutboundConfig *config = data;
    union {
        struct ip ip;
        char bytes[MAX_PACKET];
    } packet;
    Address from = {.v6 = {0}};
    PacketInfo info = {.bytes = {0}};
    struct msghdr message = {&from, sizeof from, &(struct iovec){&packet, sizeof packet},
                             1,     &info,       sizeof info};
    ssize_t size = recvmsg(raw, &message, 0);
    Address to = from;
    size_t body = size < 0 ? SIZE_MAX : read_target(&packet.ip, &info, &to) + sizeof(struct udphdr);
    if (size < 0 || (size_t)size < body)
        return G_SOURCE_CONTINUE;
    struct udphdr udp;
    memcpy(&udp, packet.bytes + body - sizeof udp, sizeof udp);
    from.v4.sin_port = udp.uh_sport;
    to.v4.sin_port = udp.uh_dport;
    if (is_group(&to) || outbound_is_reserved(config, &to) ||
        g_queue_find_custom(&flows, &to, compare_sender) != NULL ||
        netlink_has_receiver(config->fds[OUTBOUND_DIAG], IPPROTO_UDP, &from, &to))
        return G_SOURCE_CONTINUE;
    g_autofree char *server = address_text(&to);
    input_writer_add_server(-1, CLAIM_SERVER, server);
    const Flow *flow = flow_for(raw, &from);
    if (flow != NULL)
        sendto(flow->fd, packet.bytes + body, size - body, 0, &to.any, address_size(&to));
    return G_SOURCE_CONTINUE;
}

void relay_serve(const OutboundConfig *config)
{
    for (int i = OUTBOUND_RAW_V4; i <= OUTBOUND_RAW_V6; i++)
        if (config->fds[i] >= 0)
            g_unix_fd_add(config->fds[i], G_IO_IN, on_datagram, (void *)config);
}
