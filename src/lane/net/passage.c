#include "lane/net/passage.h"

#include "base/files.h"
#include "lane/channel.h"
#include "lane/net/dial.h"
#include "lane/net/netlink.h"
#include "lane/net/relay.h"
#include "lane/proc_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <linux/netlink.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>

enum {
    DNS_PORT = 53,
    /* A server on the machine answers or refuses at once, unless its queue is full. */
    ANSWER_MS = 100,
    MAX_TOLD = 4096,
};

typedef struct {
    const Border *border;
    GHashTable *told; /* "PID SERVER" */
} Passage;

static bool matches_any(const char *const *patterns, const char *text)
{
    for (; *patterns != NULL; patterns++)
        if (g_pattern_match_simple(*patterns, text))
            return true;
    return false;
}

/* An address can appear during the run, as a container network's gateway does. */
static bool can_bind(const Address *address)
{
    Address any_port = address_with_port(*address, 0);
    autofd int fd = socket(address->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return bind(fd, &any_port.any, address_size(address)) == 0;
}

bool border_reserves(const Border *border, const Address *to)
{
    char port[8];
    g_snprintf(port, sizeof port, "%d", address_port(to));
    return g_strv_contains(border->reserved, port) &&
           (address_is_among(to, border->machine) || can_bind(to));
}

static void tell(Passage *passage, const Dial *dial, const char *server)
{
    if (g_hash_table_size(passage->told) >= MAX_TOLD)
        g_hash_table_remove_all(passage->told);
    if (g_hash_table_add(passage->told, g_strdup_printf("%d %s", dial->process, server)))
        channel_send(CHANNEL_NEWS_FD, WORDS("dialed", server), NULL, 0);
}

static uint64_t namespace_of(int fd)
{
    uint64_t cookie = 0;
    getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &(socklen_t){sizeof cookie});
    return cookie;
}

static bool is_inside(const Border *border, Dial *dial)
{
    return namespace_of(dial_socket(dial)) == namespace_of(border->fds[PASSAGE_DIAG]);
}

/* Connects before it replaces. A socket that is refused thus stays in the lane, where a second try
 * can find a server that the test has started meanwhile. */
static int try_machine(Passage *passage, Dial *dial, const char *server)
{
    autofd int twin = dial_make_twin(dial);
    if (connect(twin, (struct sockaddr *)&dial->address, dial->length) != 0 && errno != EINPROGRESS)
        return DIAL_PROCEED;
    bool has_answered = poll(&(struct pollfd){twin, POLLOUT}, 1, ANSWER_MS) > 0;
    if (socket_option(twin, SO_ERROR) != 0 || !dial_replace(dial, twin))
        return DIAL_PROCEED;
    if (server != NULL)
        tell(passage, dial, server);
    /* A second call completes the first: at once when it has been answered, and else by waiting. */
    if (!has_answered)
        return (fcntl(twin, F_GETFL) & O_NONBLOCK) != 0 ? EINPROGRESS : DIAL_PROCEED;
    return dial->address.ss_family == AF_UNIX ? 0 : DIAL_PROCEED;
}

/* A client tries "localhost" in both families, and the lane's server may listen in only one. */
static bool has_receiver(int diag, int protocol, const Address *to)
{
    Address v4 = address_loopback(AF_INET, address_port(to));
    Address v6 = address_loopback(AF_INET6, address_port(to));
    return netlink_has_receiver(diag, protocol, NULL, to) ||
           netlink_has_receiver(diag, protocol, NULL, &v4) ||
           netlink_has_receiver(diag, protocol, NULL, &v6);
}

static int to_machine(Passage *passage, Dial *dial, const Address *to)
{
    const Border *border = passage->border;
    if (has_receiver(border->fds[PASSAGE_DIAG], IPPROTO_TCP, to) || !is_inside(border, dial))
        return DIAL_PROCEED;
    int protocol = socket_option(dial_socket(dial), SO_PROTOCOL);
    g_autofree char *server = g_strdup_printf("localhost:%d", address_port(to));
    if (protocol != IPPROTO_UDP)
        return try_machine(passage, dial, server);
    /* Docker's resolver has no socket on its port: the firewall redirects to it. */
    bool is_served = address_port(to) == DNS_PORT ||
                     netlink_has_receiver(border->outside_diag, IPPROTO_UDP, NULL, to);
    return is_served && !has_receiver(border->fds[PASSAGE_DIAG], IPPROTO_UDP, to)
               ? try_machine(passage, dial, NULL)
               : DIAL_PROCEED;
}

static int to_address(Passage *passage, Dial *dial, const Address *to)
{
    const Border *border = passage->border;
    if (border_reserves(border, to))
        return dial_socket(dial) < 0 || is_inside(border, dial) ? DIAL_PROCEED : ECONNREFUSED;
    if (address_is_among(to, border->machine))
        return to_machine(passage, dial, to);
    autofd int twin = is_inside(border, dial) ? dial_make_twin(dial) : -1;
    if (twin >= 0 && dial_replace(dial, twin) && socket_option(twin, SO_TYPE) == SOCK_STREAM) {
        g_autofree char *server = address_text(to);
        tell(passage, dial, server);
    }
    return DIAL_PROCEED;
}

/* The machine's own daemons keep their clients apart, or hold nothing that a test changes. */
static bool is_test_server(const char *name)
{
    static const char *const plumbing[] = {"*docker*",  "*podman*", "*containerd*", "*nscd*",
                                           "*systemd*", "*dbus*",   "*/bus",        "/dev/log",
                                           "*/sss/*",   "*agent*",  "*avahi*",      NULL};
    return !matches_any(plumbing, name);
}

static bool lane_serves_name(const Dial *dial, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/net/unix", dial->thread);
    g_autofree char *table = proc_file_read(path);
    g_autofree char *ending = g_strconcat(" ", name, "\n", NULL);
    return table == NULL || strstr(table, ending) != NULL;
}

/* The lane has abstract names and a /tmp of its own. Any other path is the same socket there. */
static int to_name(Passage *passage, Dial *dial)
{
    size_t length = dial->length - offsetof(struct sockaddr_un, sun_path);
    g_autofree char *name = g_malloc0(length + 1);
    memcpy(name, ((struct sockaddr_un *)&dial->address)->sun_path, length);
    bool is_abstract = name[0] == '\0';
    for (size_t i = 0; is_abstract && i < length; i++)
        name[i] = (char)(name[i] == '\0' ? '@' : name[i]);
    struct stat outside, inside;
    if (is_abstract ? lane_serves_name(dial, name) : name[0] != '/' || stat(name, &outside) != 0)
        return DIAL_PROCEED;

    bool is_reserved = matches_any(passage->border->reserved, name);
    const char *server = is_test_server(name) ? name : NULL;
    g_autofree char *in_lane = g_strdup_printf("/proc/%d/root%s", dial->thread, name);
    if (is_abstract || stat(in_lane, &inside) != 0)
        return !is_reserved && is_inside(passage->border, dial) ? try_machine(passage, dial, server)
                                                                : DIAL_PROCEED;
    /* A socket that a test has made in a shared folder is the lane's own. */
    if (inside.st_dev != outside.st_dev || inside.st_ino != outside.st_ino ||
        lane_serves_name(dial, name))
        return DIAL_PROCEED;
    if (is_reserved)
        return ECONNREFUSED;
    if (server != NULL && dial_socket(dial) >= 0)
        tell(passage, dial, server);
    return DIAL_PROCEED;
}

static gboolean on_dial(int trap, GIOCondition condition, void *passage)
{
    Dial dial;
    Address to;
    if ((condition & G_IO_IN) == 0)
        return G_SOURCE_REMOVE;
    if (!dial_receive(trap, &dial))
        return G_SOURCE_CONTINUE;
    int outcome = DIAL_PROCEED;
    if (address_read(&to, &dial.address, dial.length))
        outcome = to_address(passage, &dial, &to);
    else if (dial.length > sizeof(sa_family_t) && dial.address.ss_family == AF_UNIX)
        outcome = to_name(passage, &dial);
    dial_answer(&dial, outcome);
    return G_SOURCE_CONTINUE;
}

void passage_serve(Border *border)
{
    static Passage passage;
    passage = (Passage){border, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    border->outside_diag = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    g_unix_fd_add(border->fds[PASSAGE_TRAP], G_IO_IN, on_dial, &passage);
    relay_serve(border);
}
