#include "lane/net/outbound.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "lane/calls/input_writer.h"
#include "lane/files/overlay.h"
#include "lane/net/connect_trap.h"
#include "lane/net/inbound.h"
#include "lane/net/netlink.h"
#include "lane/net/open_ports.h"
#include "lane/net/relay.h"
#include "lane/net/server_answer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>

enum {
    DNS_PORT = 53
};

static const OutboundConfig *config;

static bool is_inside(TrappedConnect *socket)
{
    return outbound_is_inside(config, connect_trap_socket(socket));
}

/* Connects a socket outside, as the call's kept one. Returns whether that is over, either way. */
static bool dial(Call *call, TrappedConnect *socket, bool is_far)
{
    if (call->kept_fd >= 0)
        return true;
    call->kept_fd = connect_trap_make_replacement(socket);
    return connect(call->kept_fd, (struct sockaddr *)&socket->address, socket->length) == 0 ||
           errno != EINPROGRESS || server_answer_await(call->kept_fd, is_far);
}

/* After dial. `server` is NULL for one that needs no claim. */
static int hand_over(Call *call, TrappedConnect *socket, const char *server, bool is_over)
{
    if (server != NULL && socket_is_connected(call->kept_fd) &&
        !call_claim(call, CLAIM_SERVER, server))
        return CALL_HELD;
    Address to;
    g_autofree char *unclaimed =
        server == NULL && address_read(&to, &socket->address, socket->length) ? address_text(&to)
                                                                              : NULL;
    if (unclaimed != NULL)
        input_writer_add_server(call_process(call), CLAIM_SERVER, unclaimed);
    if (!connect_trap_replace(socket, call->kept_fd))
        return CALL_PROCEED;
    /* A second call completes the first: at once when it is over, and else by waiting. */
    if (is_over)
        return socket->address.ss_family == AF_UNIX ? 0 : CALL_PROCEED;
    int outcome = (fcntl(call->kept_fd, F_GETFL) & O_NONBLOCK) != 0 ? EINPROGRESS : CALL_PROCEED;
    if (server != NULL)
        server_answer_claim_late(g_steal_fd(&call->kept_fd), call_process(call), server);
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
    bool is_over = dial(call, socket, false);
    return is_over && !socket_is_connected(call->kept_fd)
               ? CALL_PROCEED
               : hand_over(call, socket, server, is_over);
}

static int to_machine(Call *call, TrappedConnect *socket, const Address *to)
{
    if (netlink_has_local_receiver(config->fds[OUTBOUND_DIAG], IPPROTO_TCP, to) ||
        !is_inside(socket))
        return CALL_PROCEED;
    int protocol = socket_option(connect_trap_socket(socket), SO_PROTOCOL);
    /* A test may be about to hand that server a port on which it has just stopped listening. */
    open_ports_close_unused(0);
    if (protocol != IPPROTO_UDP && port_leads_into_lane(address_port(to)))
        return CALL_PROCEED;
    g_autofree char *server = port_claim_name(address_port(to), false);
    /* Docker's resolver has no socket on its port, and its published ports need not have one: the
     * firewall redirects to them. */
    bool is_served = netlink_has_receiver(config->outside_diag, protocol, NULL, to);
    if (protocol != IPPROTO_UDP)
        return is_served && !call_claim(call, CLAIM_SERVER, server)
                   ? CALL_HELD
                   : try_machine(call, socket, server);
    return (is_served || address_port(to) == DNS_PORT) &&
                   !netlink_has_local_receiver(config->fds[OUTBOUND_DIAG], IPPROTO_UDP, to)
               ? try_machine(call, socket, NULL)
               : CALL_PROCEED;
}

static int to_other_host(Call *call, TrappedConnect *socket, const Address *to)
{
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
    return hand_over(call, socket, server, dial(call, socket, true));
}

static int to_published_port(Call *call, TrappedConnect *socket, const Address *to, int port)
{
    if (netlink_has_local_receiver(config->fds[OUTBOUND_DIAG], IPPROTO_TCP, to))
        return CALL_PROCEED;
    Address real = address_with_port(connect_trap_address(socket), port);
    memcpy(&socket->address, &real, sizeof real);
    return try_machine(call, socket, NULL);
}

static int to_address(Call *call, TrappedConnect *socket, const Address *to)
{
    int published = outbound_published_port(config, to);
    if (published != 0 && is_inside(socket) &&
        socket_option(connect_trap_socket(socket), SO_TYPE) == SOCK_STREAM)
        return to_published_port(call, socket, to, published);
    if (outbound_is_reserved(config, to))
        return connect_trap_socket(socket) < 0 || is_inside(socket) ? CALL_PROCEED : ECONNREFUSED;
    return address_is_among(to, config->machine) ? to_machine(call, socket, to)
                                                 : to_other_host(call, socket, to);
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
        connect_trap_sees_name(&call->trapped, name) ||
        connect_trap_sees_name(&call->trapped, path))
        return CALL_PROCEED;
    return outbound_is_reserved_name(config, path) ? ECONNREFUSED : claim_path(call, path);
}

/* The lane has abstract names of its own, and no socket of the machine answers through its private
 * folders. Any other path is the same socket there. */
static int to_name(Call *call, TrappedConnect *socket)
{
    size_t length = socket->length - offsetof(struct sockaddr_un, sun_path);
    g_autofree char *name = connect_trap_name(socket);
    bool is_abstract = connect_trap_is_abstract(socket);
    if (!is_abstract && name[0] != '/')
        return to_relative_name(call, name);
    /* The lane has a path of its own for the machine's TMPDIR. */
    g_autofree char *real = overlay_real_path(config->scratch, name);
    if (strcmp(real, name) != 0 && !connect_trap_sees_name(&call->trapped, name)) {
        text_set(&name, real);
        strncpy(((struct sockaddr_un *)&socket->address)->sun_path, name, length);
    }
    struct stat outside, inside;
    if ((!is_abstract && stat(name, &outside) != 0) || connect_trap_sees_name(&call->trapped, name))
        return CALL_PROCEED;
    g_autofree char *in_lane = g_strdup_printf("/proc/%d/root%s", call->trapped.thread, name);
    bool is_same = !is_abstract && stat(in_lane, &inside) == 0 && inside.st_dev == outside.st_dev &&
                   inside.st_ino == outside.st_ino;
    open_ports_close_unused(0);
    if (outbound_is_reserved_name(config, name))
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
    return connect_trap_has_name(&socket) ? to_name(call, &socket) : CALL_PROCEED;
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

void outbound_serve(const OutboundConfig *own_config)
{
    config = own_config;
    relay_serve(config);
    inbound_serve(config);
}
