#include "lane/net/reservations.h"

#include "base/files.h"
#include "lane/net/address.h"

#include <errno.h>
#include <sys/un.h>
#include <unistd.h>

#define PORT_PREFIX "lanes-port-"

/* The ports are below those that the kernel gives to outgoing connections. */
enum {
    FIRST_PORT = 21000,
    FIRST_DISPLAY = 200,
    NUMBERS = 10000,
};

static bool is_bound(int family, int port, bool reuses)
{
    Address any = address_with_port((Address){.v6 = {.sin6_family = family}}, port);
    autofd int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){reuses}, sizeof(int));
    if (bind(fd, &any.any, address_size(&any)) == 0)
        return false;
    /* A port that only root may bind can still be asked. */
    Address loopback = address_loopback(family, port);
    return errno == EADDRINUSE || connect(fd, &loopback.any, address_size(&loopback)) == 0;
}

bool port_is_taken(int port)
{
    return is_bound(AF_INET, port, true) || is_bound(AF_INET6, port, true);
}

/* A connection that has just ended still keeps a server without SO_REUSEADDR from its port. */
static bool port_is_used(int port)
{
    return is_bound(AF_INET, port, false) || is_bound(AF_INET6, port, false);
}

/* An abstract socket is a name that the kernel frees with its process. */
static socklen_t make_name(struct sockaddr_un *out, const char *prefix, int number)
{
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    return offsetof(struct sockaddr_un, sun_path) + 1 +
           g_snprintf(out->sun_path + 1, sizeof out->sun_path - 1, "%s%d", prefix, number);
}

static int take_name(const char *prefix, int number, int type)
{
    struct sockaddr_un address;
    socklen_t size = make_name(&address, prefix, number);
    autofd int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    return bind(fd, (struct sockaddr *)&address, size) == 0 ? g_steal_fd(&fd) : -1;
}

static bool display_is_taken(int number)
{
    g_autofree char *path = g_strdup_printf("/tmp/.X11-unix/X%d", number);
    autofd int fd = take_name("/tmp/.X11-unix/X", number, SOCK_STREAM);
    return fd < 0 || access(path, F_OK) == 0;
}

/* Starts after the last that it gave, which *tried counts from `first`. */
static int reserve(const char *prefix, int first, int *tried, bool (*is_taken)(int), int *out_fd)
{
    for (int tries = 0; tries < NUMBERS; tries++) {
        int number = first + *tried;
        *tried = (*tried + 1) % NUMBERS;
        autofd int fd = take_name(prefix, number, SOCK_DGRAM);
        if (fd >= 0 && !is_taken(number)) {
            *out_fd = g_steal_fd(&fd);
            return number;
        }
    }
    return 0;
}

int port_reserve(int *out_fd)
{
    static int tried;
    return reserve(PORT_PREFIX, FIRST_PORT, &tried, port_is_used, out_fd);
}

int port_hold(int port)
{
    return take_name(PORT_PREFIX, port, SOCK_DGRAM);
}

bool port_is_reserved(int port)
{
    if (port < FIRST_PORT || port >= FIRST_PORT + NUMBERS)
        return false;
    struct sockaddr_un address;
    socklen_t size = make_name(&address, PORT_PREFIX, port);
    autofd int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return connect(fd, (struct sockaddr *)&address, size) == 0;
}

int display_reserve(int *out_fd)
{
    return reserve("lanes-display-", FIRST_DISPLAY, &(int){0}, display_is_taken, out_fd);
}
