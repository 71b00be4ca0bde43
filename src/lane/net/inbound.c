#include "lane/net/inbound.h"

#include "base/files.h"
#include "lane/net/connect_trap.h"
#include "lane/net/open_ports.h"

#include <errno.h>

enum {
    MAX_DRAWS = 16
};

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

static int option_of(int fd, int level, int name)
{
    int value = 0;
    getsockopt(fd, level, name, &value, &(socklen_t){sizeof value});
    return value;
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

/* One that is free on all the machine's addresses, as a test may bind it again on another; or 0. */
static int draw_port(void)
{
    Address any = {.v6 = {.sin6_family = AF_INET6}};
    autofd int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        fd = socket(any.any.sa_family = AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    set_option(fd, SOL_IPV6, IPV6_V6ONLY, false);
    return bind(fd, &any.any, address_size(&any)) == 0 &&
                   getsockname(fd, &any.any, &(socklen_t){sizeof any}) == 0
               ? address_port(&any)
               : 0;
}

static int bind_drawn_port(int fd, Address address)
{
    for (int draw = 0; draw < MAX_DRAWS; draw++) {
        int port = draw_port();
        Address local = address_loopback(AF_INET, port);
        address = address_with_port(address, port);
        if (port == 0 || outbound_is_reserved(config, &local))
            continue;
        if (bind(fd, &address.any, address_size(&address)) == 0)
            return port;
        if (errno != EADDRINUSE)
            break;
    }
    return 0;
}

/* Returns the port, or 0 when the socket is still unbound. */
static int give_port(int fd, Address address)
{
    /* With these it could get a port that another socket has, which a bind to port 0 never does. */
    int reuses_address = socket_option(fd, SO_REUSEADDR);
    int reuses_port = socket_option(fd, SO_REUSEPORT);
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, false);
    set_option(fd, SOL_SOCKET, SO_REUSEPORT, false);
    int port = bind_drawn_port(fd, address);
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, reuses_address);
    set_option(fd, SOL_SOCKET, SO_REUSEPORT, reuses_port);
    was_given[port] = port != 0;
    return port;
}

int inbound_handle_bind(Call *call)
{
    /* Before Linux 5.19 a signal makes the caller repeat a call that has been carried out here. */
    static int interrupted_port;
    g_auto(TrappedConnect) socket = connect_trap_read(&call->trapped);
    Address bound, wanted = {.v6 = {0}};
    memcpy(&wanted, &socket.address, MIN(socket.length, sizeof wanted));
    int fd = read_socket(&socket, &bound);
    if (fd < 0 || option_of(fd, SOL_IP, IP_BIND_ADDRESS_NO_PORT))
        return CALL_PROCEED;
    if (address_port(&bound) != 0)
        return address_port(&bound) == interrupted_port ? 0 : CALL_PROCEED;
    int port = give_port(fd, wanted);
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
    if (option_of(fd, SOL_SOCKET, SO_BINDTOIFINDEX) == 0)
        open_ports_add(&bound, option_of(fd, SOL_IPV6, IPV6_V6ONLY));
    return 0;
}
