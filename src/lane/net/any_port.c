#include "lane/net/any_port.h"

#include "base/files.h"
#include "lane/net/connect_trap.h"

#include <errno.h>

enum {
    MAX_DRAWS = 16
};

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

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

static int bind_drawn_port(int fd, Address address, bool (*is_barred)(int port))
{
    for (int draw = 0; draw < MAX_DRAWS; draw++) {
        int port = draw_port();
        address = address_with_port(address, port);
        if (port == 0 || is_barred(port))
            continue;
        if (bind(fd, &address.any, address_size(&address)) == 0)
            return port;
        if (errno != EADDRINUSE)
            break;
    }
    return 0;
}

int any_port_bind(int fd, Address address, bool (*is_barred)(int port))
{
    /* With these it could get a port that another socket has, which a bind to port 0 never does. */
    int reuses_address = socket_option(fd, SO_REUSEADDR);
    int reuses_port = socket_option(fd, SO_REUSEPORT);
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, false);
    set_option(fd, SOL_SOCKET, SO_REUSEPORT, false);
    int port = bind_drawn_port(fd, address, is_barred);
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, reuses_address);
    set_option(fd, SOL_SOCKET, SO_REUSEPORT, reuses_port);
    return port;
}
