#include "lane/net/interface.h"

#include "base/collections.h"
#include "lane/net/netlink.h"
#include "lane/proc_file.h"

#include <ifaddrs.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <netpacket/packet.h>
#include <string.h>

static struct {
    char name[IF_NAMESIZE]; /* empty when none is chosen */
    uint8_t *hardware;      /* may be NULL */
    GArray *addresses;
} chosen;

static bool is_up(const struct ifaddrs *entry)
{
    return (entry->ifa_flags & (IFF_UP | IFF_RUNNING | IFF_LOOPBACK)) == (IFF_UP | IFF_RUNNING);
}

static int family_of(const struct ifaddrs *entry)
{
    return entry->ifa_addr != NULL ? entry->ifa_addr->sa_family : AF_UNSPEC;
}

/* The first with an IPv4 address, or else the first. */
static const struct ifaddrs *find_best(const struct ifaddrs *all)
{
    const struct ifaddrs *first = NULL;
    for (const struct ifaddrs *each = all; each != NULL; each = each->ifa_next) {
        if (is_up(each) && family_of(each) == AF_INET)
            return each;
        first = first == NULL && is_up(each) ? each : first;
    }
    return first;
}

static void read_entry(const struct ifaddrs *entry)
{
    const struct sockaddr_ll *hardware = (const struct sockaddr_ll *)entry->ifa_addr;
    Address address;
    if (family_of(entry) == AF_PACKET && hardware->sll_halen == ETHER_ADDR_LEN)
        chosen.hardware = g_memdup2(hardware->sll_addr, ETHER_ADDR_LEN);
    else if (address_of_interface(entry, &address))
        g_array_append_val(chosen.addresses, address);
}

void interface_choose(void)
{
    struct ifaddrs *all = NULL;
    getifaddrs(&all);
    const struct ifaddrs *best = find_best(all);
    if (best != NULL) {
        /* An address may have a label: "eth0:1". */
        memcpy(chosen.name, best->ifa_name, MIN(strcspn(best->ifa_name, ":"), IF_NAMESIZE - 1));
        chosen.addresses = g_array_new(false, false, sizeof(Address));
        for (const struct ifaddrs *each = all; each != NULL; each = each->ifa_next)
            if (g_str_equal(each->ifa_name, chosen.name))
                read_entry(each);
    }
    freeifaddrs(all);
}

/* A bridge without ports goes down when it is given an address. A veth would show its peer too,
 * whose statistics .NET fails to find in the machine's /sys. */
static bool add_link(int route)
{
    return netlink_add_link(route, "dummy", chosen.name, chosen.hardware) ||
           netlink_add_link(route, "ifb", chosen.name, chosen.hardware) ||
           netlink_add_link(route, "bridge", chosen.name, NULL);
}

void interface_add(int route)
{
    if (chosen.name[0] == '\0')
        return;
    /* No link-local address, which would bring a route, and could not be bound for a second. */
    proc_file_write("/proc/sys/net/ipv6/conf/default/addr_gen_mode", "1");
    if (!add_link(route))
        return;
    int index = (int)if_nametoindex(chosen.name);
    for (EACH_AT(const Address, address, chosen.addresses))
        if (netlink_add_address(route, index, address))
            netlink_remove_address(route, LOOPBACK_INDEX, address);
}
