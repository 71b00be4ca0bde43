#include "lane/net/outbound.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/channel.h"
#include "lane/net/connect_trap.h"
#include "lane/net/netlink.h"
#include "lane/net/relay.h"
#include "lane/proc_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <linux/netlink.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>

enum {
    DNS_PORT = 53,
    /* A server on the machine answers or refuses at once, unless its queue is full. */
    ANSWER_MS = 100,
    MAX_TOLD = 4096,
};

typedef struct {
    const OutboundConfig *config;
    GHashTable *told; /* "PID SERVER" */
} Outbound;

static bool matches_any(const char *const *patterns, const char *text)
{
    for (; *patterns != NULL; patterns++)
        if (g_pattern_match_simple(*patterns, text))
            return true;
    return false;
}

static void tell(Outbound *outbound, const TrappedConnect *call, const char *server)
{
    if (g_hash_table_size(outbound->told) >= MAX_TOLD)
        g_hash_table_remove_all(outbound->told);
    if (g_hash_table_add(outbound->told, g_strdup_printf("%d %s", call->process, server)))
        channel_send(CHANNEL_EVENTS_FD, WORDS("outbound", server), NULL, 0);
}

static uint64_t namespace_of(int fd)
{
    uint64_t cookie = 0;
    getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &(socklen_t){sizeof cookie});
    return cookie;
}

static bool is_inside(const OutboundConfig *config, TrappedConnect *call)
{
    return namespace_of(connect_trap_socket(call)) == namespace_of(config->fds[OUTBOUND_DIAG]);
}

/* Connects before it replaces. A socket that is refused thus stays in the lane, where a second try
 * can find a server that the test has started meanwhile. */
static int try_machine(Outbound *outbound, TrappedConnect *call, const char *server)
{
    autofd int replacement = connect_trap_make_replacement(call);
    if (connect(replacement, (struct sockaddr *)&call->address, call->length) != 0 &&
        errno != EINPROGRESS)
        return CONNECT_PROCEED;
    bool has_answered = poll(&(struct pollfd){replacement, POLLOUT}, 1, ANSWER_MS) > 0;
    if (socket_option(replacement, SO_ERROR) != 0 || !connect_trap_replace(call, replacement))
        return CONNECT_PROCEED;
    if (server != NULL)
        tell(outbound, call, server);
    /* A second call completes the first: at once when it has been answered, and else by waiting. */
    if (!has_answered)
        return (fcntl(replacement, F_GETFL) & O_NONBLOCK) != 0 ? EINPROGRESS : CONNECT_PROCEED;
    return call->address.ss_family == AF_UNIX ? 0 : CONNECT_PROCEED;
}

/* A client tries "localhost" in both families, and the lane's server may listen in only one. */
static bool has_receiver(int diag, int protocol, const Address *to)
{
    Address v4 = address_loopback(AF_INET, address_port(to));
    Address v6 = address_loopback(AF_INET6, address_port(to));
    return netlink_has_receiver(diag, protocol, NULL, to) ||
           netlink_has_receiver(diag, protocol, NULL, &v4) ||
           netlink_has_receiver(diag, protocol, NULL, &v6);
}

static int to_machine(Outbound *outbound, TrappedConnect *call, const Address *to)
{
    const OutboundConfig *config = outbound->config;
    if (has_receiver(config->fds[OUTBOUND_DIAG], IPPROTO_TCP, to) || !is_inside(config, call))
        return CONNECT_PROCEED;
    int protocol = socket_option(connect_trap_socket(call), SO_PROTOCOL);
    g_autofree char *server = g_strdup_printf("localhost:%d", address_port(to));
    if (protocol != IPPROTO_UDP)
        return try_machine(outbound, call, server);
    /* Docker's resolver has no socket on its port: the firewall redirects to it. */
    bool is_served = address_port(to) == DNS_PORT ||
                     netlink_has_receiver(config->outside_diag, IPPROTO_UDP, NULL, to);
    return is_served && !has_receiver(config->fds[OUTBOUND_DIAG], IPPROTO_UDP, to)
               ? try_machine(outbound, call, NULL)
               : CONNECT_PROCEED;
}

static int to_address(Outbound *outbound, TrappedConnect *call, const Address *to)
{
    const OutboundConfig *config = outbound->config;
    if (outbound_is_reserved(config, to))
        return connect_trap_socket(call) < 0 || is_inside(config, call) ? CONNECT_PROCEED
                                                                        : ECONNREFUSED;
    if (address_is_among(to, config->machine))
        return to_machine(outbound, call, to);
    autofd int replacement = is_inside(config, call) ? connect_trap_make_replacement(call) : -1;
    if (replacement >= 0 && connect_trap_replace(call, replacement) &&
        socket_option(replacement, SO_TYPE) == SOCK_STREAM) {
        g_autofree char *server = address_text(to);
        tell(outbound, call, server);
    }
    return CONNECT_PROCEED;
}

/* The machine's own daemons keep their clients apart, or hold nothing that a test changes. */
static bool is_test_server(const char *name)
{
    static const char *const plumbing[] = {"*docker*",  "*podman*", "*containerd*", "*nscd*",
                                           "*systemd*", "*dbus*",   "*/bus",        "/dev/log",
                                           "*/sss/*",   "*agent*",  "*avahi*",      NULL};
    return !matches_any(plumbing, name);
}

static bool lane_serves_name(const TrappedConnect *call, const char *name)
{
    g_autofree char *table = proc_file_read("/proc/%d/net/unix", call->thread);
    g_autofree char *ending = g_strconcat(" ", name, "\n", NULL);
    return table == NULL || strstr(table, ending) != NULL;
}

/* The lane has abstract names and a /tmp of its own. Any other path is the same socket there. */
static int to_name(Outbound *outbound, TrappedConnect *call)
{
    size_t length = call->length - offsetof(struct sockaddr_un, sun_path);
    g_autofree char *name = g_malloc0(length + 1);
    memcpy(name, ((struct sockaddr_un *)&call->address)->sun_path, length);
    bool is_abstract = name[0] == '\0';
    for (size_t i = 0; is_abstract && i < length; i++)
        name[i] = (char)(name[i] == '\0' ? '@' : name[i]);
    struct stat outside, inside;
    if (is_abstract ? lane_serves_name(call, name) : name[0] != '/' || stat(name, &outside) != 0)
        return CONNECT_PROCEED;

    bool is_reserved = matches_any(outbound->config->reserved, name);
    const char *server = is_test_server(name) ? name : NULL;
    g_autofree char *in_lane = g_strdup_printf("/proc/%d/root%s", call->thread, name);
    if (is_abstract || stat(in_lane, &inside) != 0)
        return !is_reserved && is_inside(outbound->config, call)
                   ? try_machine(outbound, call, server)
                   : CONNECT_PROCEED;
    /* A socket that a test has made in a shared folder is the lane's own. */
    if (inside.st_dev != outside.st_dev || inside.st_ino != outside.st_ino ||
        lane_serves_name(call, name))
        return CONNECT_PROCEED;
    if (is_reserved)
        return ECONNREFUSED;
    if (server != NULL && connect_trap_socket(call) >= 0)
        tell(outbound, call, server);
    return CONNECT_PROCEED;
}

static gboolean on_connect(int trap, GIOCondition condition, void *outbound)
{
    TrappedConnect call;
    Address to;
    if ((condition & G_IO_IN) == 0)
        return G_SOURCE_REMOVE;
    if (!connect_trap_receive(trap, &call))
        return G_SOURCE_CONTINUE;
    int outcome = CONNECT_PROCEED;
    if (address_read(&to, &call.address, call.length))
        outcome = to_address(outbound, &call, &to);
    else if (call.length > sizeof(sa_family_t) && call.address.ss_family == AF_UNIX)
        outcome = to_name(outbound, &call);
    connect_trap_answer(&call, outcome);
    return G_SOURCE_CONTINUE;
}

void outbound_serve(OutboundConfig *config)
{
    static Outbound outbound;
    outbound = (Outbound){config, table_by_text(NULL)};
    config->outside_diag = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    g_unix_fd_add(config->fds[OUTBOUND_TRAP], G_IO_IN, on_connect, &outbound);
    relay_serve(config);
}
