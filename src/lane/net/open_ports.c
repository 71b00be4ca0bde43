#include "lane/net/open_ports.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/net/forward.h"
#include "lane/net/netlink.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <linux/nsfs.h>
#include <linux/sockios.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_OPEN = 256,
    /* Nothing tells when a listener closes. A young one is checked often, since a test that only
     * looked for a free port may hand the number to a server of the machine. */
    FIRST_CHECK_USEC = 1000,
    LONGEST_CHECK_USEC = 100 * 1000,
};

typedef struct {
    Address inside; /* one at which the lane's listener answers */
    int fd;
    int name_fd; /* for port_leads_into_lane */
    int64_t opened_at, check_at;
} OpenPort;

static const OutboundConfig *config;
static int listeners;    /* an epoll set, so that they do not slow each turn of the main loop */
static GPtrArray *ports; /* of OpenPort */
static GSource *checks;

static void open_port_free(void *data)
{
    OpenPort *port = data;
    epoll_ctl(listeners, EPOLL_CTL_DEL, port->fd, NULL);
    fd_close(&port->fd);
    fd_close(&port->name_fd);
    g_free(port);
}

static socklen_t name_of_port(int port, struct sockaddr_un *out)
{
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    return offsetof(struct sockaddr_un, sun_path) + 1 +
           g_snprintf(out->sun_path + 1, sizeof out->sun_path - 1, "lanes-inbound-%d", port);
}

bool port_leads_into_lane(int port)
{
    struct sockaddr_un name;
    socklen_t size = name_of_port(port, &name);
    autofd int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return connect(fd, (struct sockaddr *)&name, size) == 0;
}

/* The listeners of one port share its name. -1 when another lane has it. */
static int take_name(int number)
{
    for (EACH(const OpenPort, port, ports))
        if (address_port(&port->inside) == number)
            return fcntl(port->name_fd, F_DUPFD_CLOEXEC, 0);
    struct sockaddr_un name;
    socklen_t size = name_of_port(number, &name);
    autofd int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return bind(fd, (struct sockaddr *)&name, size) == 0 ? g_steal_fd(&fd) : -1;
}

static bool is_in_use(const OpenPort *port)
{
    return netlink_has_receiver(config->fds[OUTBOUND_DIAG], IPPROTO_TCP, NULL, &port->inside);
}

void open_ports_close_unused(int number)
{
    for (size_t i = ports->len; i-- > 0;) {
        const OpenPort *port = ports->pdata[i];
        if ((number == 0 || address_port(&port->inside) == number) && !is_in_use(port))
            g_ptr_array_remove_index_fast(ports, i);
    }
}

static gboolean on_check(GSource *source, GSourceFunc unused_callback, void *unused)
{
    int64_t now = g_get_monotonic_time(), next = INT64_MAX;
    for (size_t i = ports->len; i-- > 0;) {
        OpenPort *port = ports->pdata[i];
        if (port->check_at <= now && !is_in_use(port)) {
            g_ptr_array_remove_index_fast(ports, i);
            continue;
        }
        /* The old ones are checked together. */
        if (port->check_at <= now)
            port->check_at = MIN(now + (now - port->opened_at),
                                 (now / LONGEST_CHECK_USEC + 1) * LONGEST_CHECK_USEC);
        next = MIN(next, port->check_at);
    }
    g_source_set_ready_time(source, ports->len > 0 ? next : -1);
    return G_SOURCE_CONTINUE;
}

/* A child that shares the keeper's descriptors enters the lane, and makes the socket there. */
static int socket_in_lane(int family)
{
    autofd int network = ioctl(config->fds[OUTBOUND_DIAG], SIOCGSKNS);
    /* The socket takes the number of this one. */
    autofd int fd = ioctl(network, NS_GET_USERNS);
    pid_t child = fd < 0 ? -1 : (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        /* This fails in a lane of root's that has no user namespace, and is not needed there. */
        setns(fd, CLONE_NEWUSER);
        bool is_inside = setns(network, CLONE_NEWNET) == 0;
        int made = is_inside ? socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;
        bool is_placed = made >= 0 && dup3(made, fd, O_CLOEXEC) == fd;
        fd_close(&made);
        _exit(!is_placed);
    }
    int status = -1;
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status == 0 ? g_steal_fd(&fd) : -1;
}

/* To the address that the client chose, unless the machine has got it since the lane was made. */
static int dial_lane(int accepted)
{
    Address own = {.v6 = {0}}, to;
    if (getsockname(accepted, &own.any, &(socklen_t){sizeof own}) < 0 ||
        !address_read(&to, &own, sizeof own))
        return -1;
    if (!address_is_among(&to, config->machine))
        to = address_loopback(to.any.sa_family, address_port(&to));
    autofd int fd = socket_in_lane(to.any.sa_family);
    return connect(fd, &to.any, address_size(&to)) == 0 || errno == EINPROGRESS ? g_steal_fd(&fd)
                                                                                : -1;
}

static gboolean on_client(int set, GIOCondition condition, void *unused)
{
    struct epoll_event event;
    if (epoll_wait(set, &event, 1, 0) != 1)
        return G_SOURCE_CONTINUE;
    OpenPort *port = event.data.ptr;
    autofd int accepted = accept4(port->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    /* A client that cannot be accepted would keep the listener ready for ever. */
    if ((accepted < 0 && errno != EAGAIN && errno != ECONNABORTED) || !is_in_use(port)) {
        g_ptr_array_remove_fast(ports, port);
        return G_SOURCE_CONTINUE;
    }
    int dialed = accepted >= 0 ? dial_lane(accepted) : -1;
    if (dialed >= 0)
        forward_start(g_steal_fd(&accepted), dialed);
    return G_SOURCE_CONTINUE;
}

static int listen_outside(const Address *address, bool is_v6_only)
{
    autofd int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int));
    bool is_set = address->any.sa_family == AF_INET ||
                  setsockopt(fd, SOL_IPV6, IPV6_V6ONLY, &(int){is_v6_only}, sizeof(int)) == 0;
    return is_set && bind(fd, &address->any, address_size(address)) == 0 &&
                   listen(fd, SOMAXCONN) == 0
               ? g_steal_fd(&fd)
               : -1;
}

void open_ports_add(const Address *address, bool is_v6_only)
{
    Address inside;
    if (ports->len >= MAX_OPEN || !address_read(&inside, address, sizeof *address))
        return;
    int64_t now = g_get_monotonic_time();
    OpenPort *port =
        NEW(OpenPort, inside, -1, take_name(address_port(address)), now, now + FIRST_CHECK_USEC);
    if (port->name_fd < 0 || (port->fd = listen_outside(address, is_v6_only)) < 0 ||
        epoll_ctl(listeners, EPOLL_CTL_ADD, port->fd, &(struct epoll_event){EPOLLIN, {port}}) < 0) {
        open_port_free(port);
        return;
    }
    g_ptr_array_add(ports, port);
    int64_t next = g_source_get_ready_time(checks);
    g_source_set_ready_time(checks, next < 0 ? port->check_at : MIN(next, port->check_at));
}

void open_ports_serve(const OutboundConfig *own_config)
{
    static GSourceFuncs timer = {.dispatch = on_check};
    config = own_config;
    ports = g_ptr_array_new_with_free_func(open_port_free);
    listeners = epoll_create1(EPOLL_CLOEXEC);
    g_unix_fd_add(listeners, G_IO_IN, on_client, NULL);
    checks = g_source_new(&timer, sizeof(GSource));
    g_source_attach(checks, NULL);
    /* Each port and each connection takes two descriptors. The agent has its own limit already. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}
