#include "lane/net/connect_trap.h"

#include "base/files.h"
#include "lane/net/epoll_sets.h"
#include "lane/proc_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

TrappedConnect connect_trap_begin(const TrappedCall *trapped)
{
    return (TrappedConnect){trapped, (int)trapped->arguments[0], .process_fd = -1, .socket_fd = -1};
}

TrappedConnect connect_trap_read(const TrappedCall *trapped)
{
    TrappedConnect call = connect_trap_begin(trapped);
    call.length = trap_read(trapped, 1, &call.address,
                            MIN((socklen_t)trapped->arguments[2], sizeof call.address));
    return call;
}

void connect_trap_clear(TrappedConnect *call)
{
    fd_close(&call->socket_fd);
    fd_close(&call->process_fd);
}

Address connect_trap_address(const TrappedConnect *call)
{
    Address address = {.v6 = {0}};
    memcpy(&address, &call->address, MIN(call->length, sizeof address));
    return address;
}

bool connect_trap_has_name(const TrappedConnect *call)
{
    return call->length > sizeof(sa_family_t) && call->address.ss_family == AF_UNIX;
}

bool connect_trap_is_abstract(const TrappedConnect *call)
{
    return ((const struct sockaddr_un *)&call->address)->sun_path[0] == '\0';
}

char *connect_trap_name(const TrappedConnect *call)
{
    size_t start = offsetof(struct sockaddr_un, sun_path), length = call->length - start;
    char *name = memcpy(g_malloc0(length + 1), (const char *)&call->address + start, length);
    for (size_t i = 0; connect_trap_is_abstract(call) && i < length; i++)
        name[i] = (char)(name[i] == '\0' ? '@' : name[i]);
    return name;
}

bool connect_trap_sees_name(const TrappedCall *call, const char *name)
{
    g_autofree char *table = proc_file_read("/proc/%d/net/unix", call->thread);
    g_autofree char *ending = g_strconcat(" ", name, "\n", NULL);
    return table == NULL || strstr(table, ending) != NULL;
}

int connect_trap_socket(TrappedConnect *call)
{
    if (call->process == 0) {
        call->process = proc_process_of(call->trapped->thread);
        call->process_fd = (int)syscall(SYS_pidfd_open, call->process, 0);
        call->socket_fd = (int)syscall(SYS_pidfd_getfd, call->process_fd, call->number, 0);
    }
    return call->socket_fd;
}

int socket_level_option(int fd, int level, int name)
{
    int value;
    return getsockopt(fd, level, name, &value, &(socklen_t){sizeof value}) == 0 ? value : -1;
}

int socket_option(int fd, int name)
{
    return socket_level_option(fd, SOL_SOCKET, name);
}

static void copy_options(int from, int to)
{
    static const int options[][2] = {
        {SOL_SOCKET, SO_KEEPALIVE},    {SOL_SOCKET, SO_LINGER},      {SOL_SOCKET, SO_RCVTIMEO},
        {SOL_SOCKET, SO_SNDTIMEO},     {SOL_SOCKET, SO_REUSEADDR},   {SOL_SOCKET, SO_BROADCAST},
        {SOL_SOCKET, SO_OOBINLINE},    {SOL_SOCKET, SO_PASSCRED},    {SOL_TCP, TCP_NODELAY},
        {SOL_TCP, TCP_KEEPIDLE},       {SOL_TCP, TCP_KEEPINTVL},     {SOL_TCP, TCP_KEEPCNT},
        {SOL_TCP, TCP_USER_TIMEOUT},   {SOL_TCP, TCP_SYNCNT},        {SOL_IP, IP_TOS},
        {SOL_IP, IP_RECVERR},          {SOL_IP, IP_PKTINFO},         {SOL_IPV6, IPV6_V6ONLY},
        {SOL_IPV6, IPV6_RECVERR},      {SOL_IPV6, IPV6_RECVPKTINFO}, {SOL_IP, IP_TTL},
        {SOL_IPV6, IPV6_UNICAST_HOPS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        char value[sizeof(struct timeval)];
        socklen_t length = sizeof value;
        if (getsockopt(from, options[i][0], options[i][1], value, &length) == 0)
            setsockopt(to, options[i][0], options[i][1], value, length);
    }
}

/* Setting a size stops the kernel from tuning it, and the kernel doubles what it is given. */
static void copy_buffer_size(int from, int to, int name)
{
    int size = socket_option(from, name);
    if (size != socket_option(to, name))
        setsockopt(to, SOL_SOCKET, name, &(int){size / 2}, sizeof(int));
}

int connect_trap_make_replacement(TrappedConnect *call)
{
    int own = connect_trap_socket(call), domain = socket_option(own, SO_DOMAIN);
    int replacement = socket(domain, socket_option(own, SO_TYPE) | SOCK_CLOEXEC | SOCK_NONBLOCK,
                             socket_option(own, SO_PROTOCOL));
    if (replacement < 0)
        return -1;
    copy_options(own, replacement);
    copy_buffer_size(own, replacement, SO_RCVBUF);
    copy_buffer_size(own, replacement, SO_SNDBUF);
    Address bound;
    /* If the machine has that port in use, the replacement gets another. */
    if (domain != AF_UNIX && getsockname(own, &bound.any, &(socklen_t){sizeof bound}) == 0 &&
        address_port(&bound) != 0)
        (void)!bind(replacement, &bound.any, address_size(&bound));
    return replacement;
}

static long descriptor_flags(const TrappedConnect *call)
{
    g_autofree char *text =
        proc_file_read("/proc/%d/fdinfo/%d", call->trapped->thread, call->number);
    const char *at = text == NULL ? NULL : strstr(text, "\nflags:");
    return at == NULL ? 0 : strtol(at + strlen("\nflags:"), NULL, 8);
}

bool connect_trap_replace(TrappedConnect *call, int replacement)
{
    struct seccomp_notif_addfd request = {.id = call->trapped->id,
                                          .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                          .srcfd = replacement,
                                          .newfd = call->number,
                                          .newfd_flags = descriptor_flags(call) & O_CLOEXEC};
    if (fcntl(replacement, F_SETFL, fcntl(call->socket_fd, F_GETFL)) < 0 ||
        ioctl(call->trapped->trap, SECCOMP_IOCTL_NOTIF_ADDFD, &request) < 0)
        return false;
    epoll_sets_move(call->process, call->process_fd, call->number, replacement);
    return true;
}
