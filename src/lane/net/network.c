#include "lane/net/network.h"

#include "base/files.h"
#include "lane/net/interface.h"
#include "lane/net/netlink.h"
#include "lane/net/relay.h"
#include "lane/proc_file.h"

#include <linux/netlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#define PORT_RANGE "/proc/sys/net/ipv4/ip_local_port_range"
#define UNPRIVILEGED_PORT "/proc/sys/net/ipv4/ip_unprivileged_port_start"
#define HIGH_PORTS "61000 65535"

MachineNetwork network_of_machine(void)
{
    interface_choose();
    return (MachineNetwork){proc_file_read(UNPRIVILEGED_PORT), addresses_of_machine()};
}

bool network_set_up(Network *network, const MachineNetwork *machine, GError **error)
{
    autofd int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = {.ifr_name = "lo",
                            .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING | IFF_MULTICAST};
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) < 0)
        return fail_errno(error, EXIT_SETUP, "cannot bring up a private loopback");
    /* Containers let any user bind port 80; a new namespace forgets that. */
    if (machine->unprivileged_port != NULL)
        proc_file_write(UNPRIVILEGED_PORT, machine->unprivileged_port);
    network->usual_ports = proc_file_read(PORT_RANGE);
    /* A test may listen on what the machine's name resolves to, and a resolver asks only about the
     * families in which it has an address. */
    autofd int route = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_ROUTE);
    for (size_t i = 0; i < machine->addresses->len; i++)
        netlink_add_address(route, LOOPBACK_INDEX, &g_array_index(machine->addresses, Address, i));
    netlink_route_groups(route);
    return true;
}

int network_open_diag(GError **error)
{
    autofd int diag = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (getsockopt(diag, SOL_SOCKET, SO_NETNS_COOKIE, &(uint64_t){0}, &(socklen_t){8}) == 0 &&
        netlink_sees_listeners(diag))
        return g_steal_fd(&diag);
    fail(error, EXIT_SETUP, "that needs Linux 5.14 or later, with its tcp_diag module");
    return -1;
}

size_t network_open_outbound(int fds[OUTBOUND_FDS], GError **error)
{
    if ((fds[OUTBOUND_DIAG] = network_open_diag(error)) < 0)
        return 0;
    autofd int route = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_ROUTE);
    interface_add(route);
    size_t count = OUTBOUND_RAW_V4;
    for (; count < OUTBOUND_FDS; count++) {
        int family = count == OUTBOUND_RAW_V4 ? AF_INET : AF_INET6;
        if ((fds[count] = relay_open_raw(family)) < 0)
            break;
        netlink_catch_udp(route, family);
    }
    return count;
}

int network_listen(Network *network, int *out_port, GError **error)
{
    if (network->awaited++ == 0 && network->usual_ports != NULL)
        proc_file_write(PORT_RANGE, HIGH_PORTS);
    autofd int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    Address address = address_loopback(AF_INET, 0);
    if (fd < 0 || bind(fd, &address.any, address_size(&address)) < 0 || listen(fd, 2) < 0 ||
        getsockname(fd, &address.any, &(socklen_t){sizeof address}) < 0) {
        fail_errno(error, EXIT_SETUP, "cannot listen on the lane's loopback");
        network_connected(network);
        return -1;
    }
    *out_port = address_port(&address);
    return g_steal_fd(&fd);
}

void network_connected(Network *network)
{
    if (--network->awaited == 0 && network->usual_ports != NULL)
        proc_file_write(PORT_RANGE, network->usual_ports);
}
