#include "lane/net/reservations.h"

#include "base/files.h"
#include "lane/net/address.h"

#include <errno.h>
#include <sys/un.h>
#include <unistd.h>

/* The ports are below those that the kernel gives to outgoing connections. */
enum {
    FIRST_PORT = 21000,
    FIRST_DISPLAY = 200,
    NUMBERS = 10000,
};

static bool is_bound(int family, int port)
{
    Address any = address_with_port((Address){.v6 = {.sin6_family = family}}, port);
    autofd int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int));
    if (bind(fd, &any.any, address_size(&any)) == 0)
        return false;
    /* A port that only root may bind can still be asked. */
    Address loopback = address_loopback(family, port);
    return errno == EADDRINUSE || connect(fd, &loopback.any, address_size(&loopback)) == 0;
}

bool port_is_taken(int port)
{
    return is_bound(AF_INET, port) || is_bound(AF_INET6, port);
}

/* An abstract socket is a name that the kernel frees with its process. */
static int take_name(const char *prefix, int number)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length =
        g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s%d", prefix, number);
    autofd int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    return bind(fd, (struct sockaddr *)&address, size) == 0 ? g_steal_fd(&fd) : -1;
}

static bool display_is_taken(int number)
{
    g_autofree char *path = g_strdup_printf("/tmp/.X11-unix/X%d", number);
    autofd int fd = take_name("/tmp/.X11-unix/X", number);
    return fd < 0 || access(path, F_OK) == 0;
}

static int reserve(const char *prefix, int first, bool (*is_taken)(int), int *out_fd)
{
    for (int number = first; number < first + NUMBERS; number++) {
        autofd int fd = take_name(prefix, number);
        if (fd >= 0 && !is_taken(number)) {
            *out_fd = g_steal_fd(&fd);
            return number;
        }
    }
    return 0;
}

int port_reserve(int *out_fd)
{
    return reserve("lanes-port-", FIRST_PORT, port_is_taken, out_fd);
}

int display_reserve(int *out_fd)
{
    return reserve("lanes-display-", FIRST_DISPLAY, display_is_taken, out_fd);
}
