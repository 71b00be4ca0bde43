#include "lane/ports/bind.h"

#include "base/files.h"
#include "lane/net/any_port.h"
#include "lane/net/connect_trap.h"
#include "lane/net/reservations.h"
#include "lane/ports/port_map.h"
#include "lane/ports/socket_ends.h"
#include "lane/ports/unix_names.h"

#include <errno.h>

enum {
    MAX_HELD = 100
};

static const OutboundConfig *config;

void mapped_bind_serve(const OutboundConfig *own_config)
{
    config = own_config;
}

static int claim_port(Call *call, SocketKind kind, int port)
{
    g_autofree char *name = port_claim_name(port, kind == SOCKET_UDP);
    return call_claim(call, CLAIM_SERVER, name) ? CALL_PROCEED : CALL_HELD;
}

/* The port that stands for it needs no privilege. */
static bool needs_privilege(const Address *address)
{
    if (address_port(address) >= IPPORT_RESERVED)
        return false;
    autofd int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return bind(fd, &address->any, address_size(address)) < 0 && errno == EACCES;
}

/* A test may close a free port and bind it again later, so no other lane gets it for a while. */
static bool hold(int port)
{
    static int held[MAX_HELD];
    static size_t count;
    int fd = port_hold(port);
    if (fd < 0)
        return false;
    if (count >= MAX_HELD)
        fd_close(&held[count % MAX_HELD]);
    held[count++ % MAX_HELD] = fd;
    return true;
}

static bool is_barred(int port)
{
    Address local = address_loopback(AF_INET, port);
    return (port_map_real(port) != 0 && port_map_real(port) != port) ||
           outbound_is_reserved(config, &local) || !hold(port);
}

static int bound_port(int fd)
{
    Address own = {.v6 = {0}};
    getsockname(fd, &own.any, &(socklen_t){sizeof own});
    return address_port(&own);
}

static int bind_any_port(const CallerSocket *socket, Address wanted)
{
    if (socket_level_option(socket->copy, SOL_IP, IP_BIND_ADDRESS_NO_PORT) > 0)
        return CALL_PROCEED;
    int port = any_port_bind(socket->copy, wanted, is_barred);
    port_map_add_unchanged(port);
    return port != 0 ? 0 : CALL_PROCEED;
}

static int bind_fixed_port(Call *call, const CallerSocket *socket, const TrappedConnect *asked)
{
    Address wanted = connect_trap_address(asked);
    g_autofree char *name = address_text(&wanted);
    if (call_process(call) != 0 && !call_claim(call, CLAIM_PRIVATE, name))
        return CALL_HELD;
    if (needs_privilege(&wanted))
        return EACCES;
    int real = port_map_add(address_port(&wanted));
    if (real == 0)
        return claim_port(call, SOCKET_TCP, address_port(&wanted));
    wanted = address_with_port(wanted, real);
    return bind(socket->copy, &wanted.any, MIN(asked->length, sizeof wanted)) == 0 ? 0 : errno;
}

int mapped_handle_bind(Call *call)
{
    /* Before Linux 5.19 a signal makes the caller repeat a call that has been carried out here. */
    static ino_t interrupted;
    g_auto(TrappedConnect) asked = connect_trap_read(&call->trapped);
    Address plain;
    if (connect_trap_has_name(&asked))
        return unix_names_bind(call, &asked);
    if (!address_read(&plain, &asked.address, asked.length))
        return CALL_PROCEED;
    socket_copies_close_unused();
    CallerSocket socket = socket_copies_find(&call->trapped);
    int port = address_port(&plain);
    if (socket.copy < 0)
        return socket.kind == SOCKET_OTHER || port == 0 ? CALL_PROCEED
                                                        : claim_port(call, socket.kind, port);
    if (bound_port(socket.copy) != 0)
        return socket.inode == interrupted ? 0 : CALL_PROCEED;
    int outcome = port == 0 ? bind_any_port(&socket, connect_trap_address(&asked))
                            : bind_fixed_port(call, &socket, &asked);
    socket_copies_watch(&call->trapped, &socket);
    interrupted = trap_is_waiting(&call->trapped) ? interrupted : socket.inode;
    return outcome;
}

int mapped_handle_listen(Call *call)
{
    socket_copies_close_unused();
    CallerSocket socket = socket_copies_find(&call->trapped);
    if (socket.copy < 0)
        return CALL_PROCEED;
    if (bound_port(socket.copy) == 0)
        bind_any_port(&socket, (Address){.v6 = {.sin6_family = socket.family}});
    if (listen(socket.copy, (int)call->trapped.arguments[1]) < 0)
        return errno;
    socket_ends_note(&socket, NULL);
    socket_copies_close(&socket);
    return 0;
}
