#include "lane/net/outbound.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "lane/files/overlay.h"
#include "lane/net/connect_trap.h"
#include "lane/net/inbound.h"
#include "lane/net/netlink.h"
#include "lane/net/open_ports.h"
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
    /* For another host, and only until this many have not answered in that time. */
    FAR_ANSWER_MS = 200,
    MAX_UNANSWERED = 5,
    LATE_ANSWER_MS = 5000,
};

static const OutboundConfig *config;

/* A connection that has been given to its process before it was answered. */
typedef struct {
    int fd, process;
    char *server;
    unsigned source, timer;
} LateAnswer;

static bool is_connected(int fd)
{
    return getpeername(fd, &(Address){0}.any, &(socklen_t){sizeof(Address)}) == 0;
}

static gboolean on_late_end(void *data)
{
    g_autofree LateAnswer *late = data;
    if (is_connected(late->fd))
        claim_late(late->process, CLAIM_SERVER, late->server);
    g_source_remove(late->source);
    g_source_remove(late->timer);
    fd_close(&late->fd);
    g_free(late->server);
    return G_SOURCE_CONTINUE;
}

static gboolean on_late_answer(int fd, GIOCondition condition, void *late)
{
    return on_late_end(late);
}

static void await_late_answer(Call *call, const char *server)
{
    LateAnswer *late =
        NEW(LateAnswer, g_steal_fd(&call->kept_fd), call_process(call), g_strdup(server));
    late->source = g_unix_fd_add(late->fd, G_IO_OUT, on_late_answer, late);
    late->timer = g_timeout_add(LATE_ANSWER_MS, on_late_end, late);
}

static bool is_inside(TrappedConnect *socket)
{
    return outbound_is_inside(config, connect_trap_socket(socket));
}

/* Connects a socket outside, as the call's kept one. Returns whether that is over, either way. */
static bool dial(Call *call, TrappedConnect *socket, int wait_ms)
{
    if (call->kept_fd >= 0)
        return true;
    call->kept_fd = connect_trap_make_replacement(socket);
    return connect(call->kept_fd, (struct sockaddr *)&socket->address, socket->length) == 0 ||
           errno != EINPROGRESS || poll(&(struct pollfd){call->kept_fd, POLLOUT}, 1, wait_ms) > 0;
}

/* After dial. `server` is NULL for one that needs no claim. */
static int hand_over(Call *call, TrappedConnect *socket, const char *server, bool is_over)
{
    if (server != NULL && is_connected(call->kept_fd) && !call_claim(call, CLAIM_SERVER, server))
        return CALL_HELD;
    if (!connect_trap_replace(socket, call->kept_fd))
        return CALL_PROCEED;
    /* A second call completes the first: at once when it is over, and else by waiting. */
    if (is_over)
        return socket->address.ss_family == AF_UNIX ? 0 : CALL_PROCEED;
    int outcome = (fcntl(call->kept_fd, F_GETFL) & O_NONBLOCK) != 0 ? EINPROGRESS : CALL_PROCEED;
    if (server != NULL)
        await_late_answer(call, server);
    return outcome;
}

static bool may_dial(Call *call, const char *server)
{
    return server == NULL || call_is_allowed(call, CLAIM_SERVER, server) ||
           call_claim(call, CLAIM_DIAL, server);
}

/* Connects before it replaces. A socket that is refused thus stays in the lane, where a second try
 * can find a server that the test has started meanwhile. */
static int try_machine(Call *call, TrappedConnect *socket, const char *server)
{
    if (!may_dial(call, server))
        return CALL_HELD;
    bool is_over = dial(call, socket, ANSWER_MS);
    return is_over && !is_connected(call->kept_fd) ? CALL_PROCEED
                                                   : hand_over(call, socket, server, is_over);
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

static int to_machine(Call *call, TrappedConnect *socket, const Address *to)
{
    if (has_receiver(config->fds[OUTBOUND_DIAG], IPPROTO_TCP, to) || !is_inside(socket))
        return CALL_PROCEED;
    int protocol = socket_option(connect_trap_socket(socket), SO_PROTOCOL);
    /* A test may be about to hand that server a port on which it has just stopped listening. */
    open_ports_close_unused(0);
    if (protocol != IPPROTO_UDP && port_leads_into_lane(address_port(to)))
        return CALL_PROCEED;
    g_autofree char *server = g_strdup_printf("localhost:%d", address_port(to));
    /* Docker's resolver has no socket on its port, and its published ports need not have one: the
     * firewall redirects to them. */
    bool is_served = netlink_has_receiver(config->outside_diag, protocol, NULL, to);
    if (protocol != IPPROTO_UDP)
        return is_served && !call_claim(call, CLAIM_SERVER, server)
                   ? CALL_HELD
                   : try_machine(call, socket, server);
    return (is_served || address_port(to) == DNS_PORT) &&
                   !has_receiver(config->fds[OUTBOUND_DIAG], IPPROTO_UDP, to)
               ? try_machine(call, socket, NULL)
               : CALL_PROCEED;
}

static int to_other_host(Call *call, TrappedConnect *socket, const Address *to)
{
    static int unanswered;
    if (!is_inside(socket))
        return CALL_PROCEED;
    g_autofree char *server = address_text(to);
    if (socket_option(connect_trap_socket(socket), SO_TYPE) != SOCK_STREAM ||
        call_is_allowed(call, CLAIM_SERVER, server)) {
        if (call->kept_fd < 0)
            call->kept_fd = connect_trap_make_replacement(socket);
        return hand_over(call, socket, NULL, true);
    }
    if (!may_dial(call, server))
        return CALL_HELD;
    bool is_over = dial(call, socket, unanswered < MAX_UNANSWERED ? FAR_ANSWER_MS : 0);
    unanswered += !is_over && unanswered < MAX_UNANSWERED;
    return hand_over(call, socket, server, is_over);
}

static int to_address(Call *call, TrappedConnect *socket, const Address *to)
{
    if (outbound_is_reserved(config, to))
        return connect_trap_socket(socket) < 0 || is_inside(socket) ? CALL_PROCEED : ECONNREFUSED;
    return address_is_among(to, config->machine) ? to_machine(call, socket, to)
                                                 : to_other_host(call, socket, to);
}

static bool is_reserved_name(const char *name)
{
    for (const char *const *pattern = config->reserved; *pattern != NULL; pattern++)
        if (g_pattern_match_simple(*pattern, name))
            return true;
    return false;
}

/* A server that has closed its socket leaves the name behind, but drops out of this table. */
static bool lane_serves_name(const Call *call, const char *name)
{
    g_autofree char *table = proc_file_read("/proc/%d/net/unix", call->trapped.thread);
    g_autofree char *ending = g_strconcat(" ", name, "\n", NULL);
    return table == NULL || strstr(table, ending) != NULL;
}

static int claim_path(Call *call, const char *name)
{
    g_autofree char *resolved = path_resolve(name);
    return call_claim(call, CLAIM_SERVER, resolved) ? CALL_PROCEED : CALL_HELD;
}

static int to_relative_name(Call *call, const char *name)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", call->trapped.thread);
    g_autofree char *folder = g_file_read_link(link, NULL);
    g_autofree char *path = g_canonicalize_filename(name, folder != NULL ? folder : "/");
    g_autofree char *in_lane = g_build_filename(link, name, NULL);
    struct stat outside, inside;
    if (stat(path, &outside) != 0 || stat(in_lane, &inside) != 0 ||
        inside.st_dev != outside.st_dev || inside.st_ino != outside.st_ino ||
        lane_serves_name(call, name) || lane_serves_name(call, path))
        return CALL_PROCEED;
    return is_reserved_name(path) ? ECONNREFUSED : claim_path(call, path);
}

/* The lane has abstract names of its own, and no socket of the machine answers through its private
 * folders. Any other path is the same socket there. */
static int to_name(Call *call, TrappedConnect *socket)
{
    size_t length = socket->length - offsetof(struct sockaddr_un, sun_path);
    g_autofree char *name = g_malloc0(length + 1);
    memcpy(name, ((struct sockaddr_un *)&socket->address)->sun_path, length);
    bool is_abstract = name[0] == '\0';
    for (size_t i = 0; is_abstract && i < length; i++)
        name[i] = (char)(name[i] == '\0' ? '@' : name[i]);
    if (!is_abstract && name[0] != '/')
        return to_relative_name(call, name);
    /* The lane has a path of its own for the machine's TMPDIR. */
    g_autofree char *real = overlay_real_path(config->scratch, name);
    if (strcmp(real, name) != 0 && !lane_serves_name(call, name)) {
        text_set(&name, real);
        strncpy(((struct sockaddr_un *)&socket->address)->sun_path, name, length);
    }
    struct stat outside, inside;
    if ((!is_abstract && stat(name, &outside) != 0) || lane_serves_name(call, name))
        return CALL_PROCEED;
    g_autofree char *in_lane = g_strdup_printf("/proc/%d/root%s", call->trapped.thread, name);
    bool is_same = !is_abstract && stat(in_lane, &inside) == 0 && inside.st_dev == outside.st_dev &&
                   inside.st_ino == outside.st_ino;
    open_ports_close_unused(0);
    if (is_reserved_name(name))
        return is_same ? ECONNREFUSED : CALL_PROCEED;
    if (!is_same)
        return is_inside(socket) ? try_machine(call, socket, name) : CALL_PROCEED;
    return claim_path(call, name);
}

int outbound_handle_connect(Call *call)
{
    g_auto(TrappedConnect) socket = connect_trap_read(&call->trapped);
    Address to;
    if (address_read(&to, &socket.address, socket.length))
        return to_address(call, &socket, &to);
    bool has_name = socket.length > sizeof(sa_family_t) && socket.address.ss_family == AF_UNIX;
    return has_name ? to_name(call, &socket) : CALL_PROCEED;
}

int outbound_handle_bind(Call *call)
{
    g_auto(TrappedConnect) socket = connect_trap_read(&call->trapped);
    Address own;
    if (!address_read(&own, &socket.address, socket.length))
        return CALL_PROCEED;
    if (address_port(&own) == 0)
        return inbound_handle_bind(call);
    if (call_process(call) == 0)
        return CALL_PROCEED;
    g_autofree char *name = address_text(&own);
    return call_claim(call, CLAIM_PRIVATE, name) ? CALL_PROCEED : CALL_HELD;
}

void outbound_serve(OutboundConfig *own_config)
{
    own_config->outside_diag = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    config = own_config;
    relay_serve(config);
    inbound_serve(config);
}
