#include "lane/net/inbound.h"

#include "lane/net/any_port.h"
#include "lane/net/connect_trap.h"
#include "lane/net/open_ports.h"

#include <errno.h>

static const OutboundConfig *config;
static pid_t agent;
static bool was_given[UINT16_MAX + 1]; /* by port */

void inbound_serve(const OutboundConfig *own_config)
{
    config = own_config;
    open_ports_serve(config);
}

void inbound_set_agent(pid_t own_agent)
{
    agent = own_agent;
}

/* The caller's socket if it is for TCP in the lane, or -1. The agent's are for lanes alone. */
static int read_socket(TrappedConnect *call, Address *out_bound)
{
    int fd = call->trapped->thread != agent ? connect_trap_socket(call) : -1;
    *out_bound = (Address){.v6 = {0}};
    bool is_tcp = socket_option(fd, SO_TYPE) == SOCK_STREAM &&
                  socket_option(fd, SO_PROTOCOL) == IPPROTO_TCP &&
                  getsockname(fd, &out_bound->any, &(socklen_t){sizeof *out_bound}) == 0;
    return is_tcp && outbound_is_inside(config, fd) ? fd : -1;
}

static bool is_reserved(int port)
{
    Address local = address_loopback(AF_INET, port);
    return outbound_is_reserved(config, &local);
}

/* Returns the port, or 0 when the socket is still unbound. */
static int give_port(int fd, Address address)
{
    int port = any_port_bind(fd, address, is_reserved);
    was_given[port] = port != 0;
    return port;
}

int inbound_handle_bind(Call *call)
{
    /* Before Linux 5.19 a signal makes the caller repeat a call that has been carried out here. */
    static int interrupted_port;
    g_auto(TrappedConnect) socket = connect_trap_read(&call->trapped);
    Address bound;
    int fd = read_socket(&socket, &bound);
    if (fd < 0 || socket_level_option(fd, SOL_IP, IP_BIND_ADDRESS_NO_PORT) > 0)
        return CALL_PROCEED;
    if (address_port(&bound) != 0)
        return address_port(&bound) == interrupted_port ? 0 : CALL_PROCEED;
    int port = give_port(fd, connect_trap_address(&socket));
    interrupted_port = trap_is_waiting(&call->trapped) ? interrupted_port : port;
    return port != 0 ? 0 : CALL_PROCEED;
}

int inbound_handle_listen(Call *call)
{
    g_auto(TrappedConnect) socket = connect_trap_begin(&call->trapped);
    Address bound;
    int fd = read_socket(&socket, &bound);
    if (fd < 0)
        return CALL_PROCEED;
    if (address_port(&bound) == 0)
        bound = address_with_port(bound, give_port(fd, bound));
    if (!was_given[address_port(&bound)])
        return CALL_PROCEED;
    /* An earlier listener on the port may have had a wider address. */
    open_ports_close_unused(address_port(&bound));
    /* The call is made here, so that the lane listens before the machine does. */
    if (listen(fd, (int)call->trapped.arguments[1]) < 0)
        return errno;
    if (socket_option(fd, SO_BINDTOIFINDEX) <= 0)
        open_ports_add(&bound, socket_level_option(fd, SOL_IPV6, IPV6_V6ONLY) > 0);
    return 0;
}
