#include "lane/network.h"

#include "base/files.h"
#include "lane/proc_file.h"

#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#define PORT_RANGE "/proc/sys/net/ipv4/ip_local_port_range"
#define UNPRIVILEGED_PORT "/proc/sys/net/ipv4/ip_unprivileged_port_start"
#define HIGH_PORTS "61000 65535"

char *network_unprivileged_port(void)
{
    return proc_file_read(UNPRIVILEGED_PORT);
}

bool network_set_up(Network *network, const char *unprivileged_port, GError **error)
{
    autofd int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) < 0)
        return fail_errno(error, EXIT_SETUP, "cannot bring up a private loopback");
    /* Containers let any user bind port 80; a new namespace forgets that. */
    if (unprivileged_port != NULL)
        proc_file_write(UNPRIVILEGED_PORT, unprivileged_port);
    network->usual_ports = proc_file_read(PORT_RANGE);
    return true;
}

int network_listen(Network *network, int *out_port, GError **error)
{
    if (network->awaited++ == 0 && network->usual_ports != NULL)
        proc_file_write(PORT_RANGE, HIGH_PORTS);
    autofd int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, 2) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0) {
        fail_errno(error, EXIT_SETUP, "cannot listen on the lane's loopback");
        network_connected(network);
        return -1;
    }
    *out_port = ntohs(address.sin_port);
    return g_steal_fd(&fd);
}

void network_connected(Network *network)
{
    if (--network->awaited == 0 && network->usual_ports != NULL)
        proc_file_write(PORT_RANGE, network->usual_ports);
}
