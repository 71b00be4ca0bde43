#include "lane/ports/socket_ends.h"

#include "lane/net/netlink.h"
#include "lane/ports/port_map.h"

#include <sys/syscall.h>

enum {
    MAX_KNOWN = 100000
};

static const OutboundConfig *config;
static GHashTable *known; /* inode -> SocketEnds */

void socket_ends_serve(const OutboundConfig *own_config)
{
    config = own_config;
    known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static void remember(ino_t inode, const SocketEnds *ends)
{
    g_hash_table_insert(known, GSIZE_TO_POINTER(inode), g_memdup2(ends, sizeof *ends));
}

static void make_room(void)
{
    if (g_hash_table_size(known) >= MAX_KNOWN)
        g_hash_table_remove_all(known);
}

static SocketEnds ends_of_copy(int fd)
{
    SocketEnds ends = {{.v6 = {0}}, {.v6 = {0}}};
    getsockname(fd, &ends.own.any, &(socklen_t){sizeof ends.own});
    getpeername(fd, &ends.peer.any, &(socklen_t){sizeof ends.peer});
    return ends;
}

void socket_ends_note(const CallerSocket *socket, const Address *peer)
{
    SocketEnds ends = ends_of_copy(socket->copy);
    if (peer != NULL && address_port(&ends.peer) == 0)
        ends.peer = *peer;
    make_room();
    remember(socket->inode, &ends);
}

static bool is_changed(const Address *address)
{
    Address plain;
    return port_map_shown(address_port(address)) != address_port(address) &&
           address_read(&plain, address, sizeof *address) &&
           address_is_among(&plain, config->machine);
}

/* One search serves all of a server's new connections. */
static void on_socket(ino_t inode, const SocketEnds *ends, void *wanted)
{
    if (inode == *(ino_t *)wanted ||
        (is_changed(&ends->own) && !g_hash_table_contains(known, GSIZE_TO_POINTER(inode))))
        remember(inode, ends);
}

/* A socket from `accept` never had a copy, so the kernel has to be asked. */
static SocketEnds ends_of(const CallerSocket *socket)
{
    if (socket->copy >= 0)
        return ends_of_copy(socket->copy);
    ino_t inode = socket->inode;
    if (!g_hash_table_contains(known, GSIZE_TO_POINTER(inode))) {
        make_room();
        netlink_list_sockets(config->outside_diag, socket->family, on_socket, &inode);
    }
    const SocketEnds *ends = g_hash_table_lookup(known, GSIZE_TO_POINTER(inode));
    return ends != NULL ? *ends : (SocketEnds){{.v6 = {0}}, {.v6 = {0}}};
}

int socket_ends_peer_port(const CallerSocket *socket)
{
    SocketEnds ends = ends_of(socket);
    return address_port(&ends.peer);
}

int socket_ends_handle_read(Call *call)
{
    if (!port_map_changes_any())
        return CALL_PROCEED;
    CallerSocket socket = socket_copies_find(&call->trapped);
    if (socket.kind != SOCKET_TCP)
        return CALL_PROCEED;
    SocketEnds ends = ends_of(&socket);
    Address real = call->trapped.number == SYS_getsockname ? ends.own : ends.peer;
    int room;
    if (!is_changed(&real) || trap_read(&call->trapped, 2, &room, sizeof room) != sizeof room ||
        room < 0)
        return CALL_PROCEED;
    Address shown = address_with_port(real, port_map_shown(address_port(&real)));
    socklen_t size = address_size(&shown);
    return trap_write(&call->trapped, 1, &shown, MIN(size, (socklen_t)room)) &&
                   trap_write(&call->trapped, 2, &size, sizeof size)
               ? 0
               : CALL_PROCEED;
}
