#include "lane/ports/connect.h"

#include "base/files.h"
#include "lane/calls/input_writer.h"
#include "lane/net/connect_trap.h"
#include "lane/net/netlink.h"
#include "lane/net/reservations.h"
#include "lane/net/server_answer.h"
#include "lane/ports/port_map.h"
#include "lane/ports/socket_ends.h"
#include "lane/ports/unix_names.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>

static const OutboundConfig *config;
static bool is_sealed;

void mapped_connect_serve(const OutboundConfig *own_config, bool own_is_sealed)
{
    config = own_config;
    is_sealed = own_is_sealed;
}

typedef struct {
    Call *call;
    CallerSocket socket;
    Address given; /* as the caller wrote it */
    socklen_t length;
    bool blocks;
} Attempt;

/* Never blocks. Returns 0 or an errno. */
static int begin(Attempt *attempt)
{
    int fd = attempt->socket.copy, flags = fcntl(fd, F_GETFL);
    attempt->blocks = (flags & O_NONBLOCK) == 0;
    fcntl(fd, F_SETFL, flags | O_NONBLOCK);
    int outcome = connect(fd, &attempt->given.any, attempt->length) == 0 ? 0 : errno;
    fcntl(fd, F_SETFL, flags);
    return outcome;
}

static bool is_pending(int outcome)
{
    return outcome == EINPROGRESS || outcome == EALREADY;
}

/* A socket that was refused may try again, so it keeps its copy. The kernel lets a second call
 * wait for the first, and ignores its address. */
static int finish(Attempt *attempt, int outcome)
{
    struct pollfd state = {attempt->socket.copy};
    if ((outcome != 0 && !is_pending(outcome)) || poll(&state, 1, 0) > 0) {
        socket_copies_watch(&attempt->call->trapped, &attempt->socket);
    } else {
        socket_ends_note(&attempt->socket, &attempt->given);
        socket_copies_close(&attempt->socket);
    }
    return attempt->blocks && is_pending(outcome) ? CALL_PROCEED : outcome;
}

/* Connects before it claims, since nothing else shows whether a server is there. */
static int try_server(Attempt *attempt, const char *server, bool is_far)
{
    Call *call = attempt->call;
    if (call_is_allowed(call, CLAIM_SERVER, server))
        return finish(attempt, begin(attempt));
    if (!call_claim(call, CLAIM_DIAL, server))
        return CALL_HELD;
    int outcome = begin(attempt), fd = attempt->socket.copy;
    if (is_pending(outcome) && !server_answer_await(fd, is_far))
        server_answer_claim_late(fcntl(fd, F_DUPFD_CLOEXEC, 0), call_process(call), server);
    else if (socket_is_connected(fd) && !call_claim(call, CLAIM_SERVER, server))
        return CALL_HELD;
    return finish(attempt, outcome);
}

/* The port of the lane's listener for that address of the machine; or 0. */
static int own_port(const Address *to)
{
    Address real = address_with_port(*to, port_map_real(address_port(to)));
    return address_port(&real) != 0 &&
                   netlink_has_local_receiver(config->outside_diag, IPPROTO_TCP, &real)
               ? address_port(&real)
               : 0;
}

static int connect_tcp(Attempt *attempt, const Address *to, bool is_far)
{
    int port = address_port(to), real = is_far ? 0 : own_port(to);
    int published = is_sealed ? 0 : outbound_published_port(config, to);
    real = real != 0 ? real : published;
    if (attempt->socket.copy < 0) {
        /* Some programs ask how a connection has fared by making the call again. */
        int peer_port = socket_ends_peer_port(&attempt->socket);
        if (peer_port != 0 && (port_map_shown(peer_port) == port || peer_port == published))
            return CALL_PROCEED;
        if (real != 0)
            return real == port ? CALL_PROCEED : ECONNREFUSED;
    } else if (real != 0) {
        attempt->given = address_with_port(attempt->given, real);
        return finish(attempt, begin(attempt));
    }
    if (is_sealed || outbound_is_reserved(config, to) || (!is_far && port_is_reserved(port)))
        return is_sealed && is_far ? ENETUNREACH : ECONNREFUSED;
    g_autofree char *server = is_far ? address_text(to) : port_claim_name(port, false);
    if (!is_far && netlink_has_receiver(config->outside_diag, IPPROTO_TCP, NULL, to) &&
        !call_claim(attempt->call, CLAIM_SERVER, server))
        return CALL_HELD;
    return attempt->socket.copy >= 0 ? try_server(attempt, server, is_far) : CALL_PROCEED;
}

/* It waits while another host has that port bound, so that its datagrams do not go there. */
static int connect_udp(Call *call, const Address *to, bool is_far)
{
    if (is_far && !is_sealed) {
        g_autofree char *server = address_text(to);
        input_writer_add_server(call_process(call), CLAIM_SERVER, server);
    }
    if (is_far)
        return is_sealed ? ENETUNREACH : CALL_PROCEED;
    g_autofree char *name = port_claim_name(address_port(to), true);
    return call_claim(call, CLAIM_DIAL, name) ? CALL_PROCEED : CALL_HELD;
}

/* A process may hide its memory, and with it an address that could be such a port. */
static bool machine_has_reserved_port(void)
{
    for (const char *const *word = config->reserved; *word != NULL; word++) {
        Address local = address_loopback(AF_INET, (int)strtol(*word, NULL, 10));
        if (address_port(&local) != 0 &&
            netlink_has_local_receiver(config->outside_diag, IPPROTO_TCP, &local))
            return true;
    }
    return false;
}

int mapped_handle_connect(Call *call)
{
    g_auto(TrappedConnect) asked = connect_trap_read(&call->trapped);
    Address to;
    if (asked.length == 0 && machine_has_reserved_port())
        return EACCES;
    if (connect_trap_has_name(&asked))
        return unix_names_connect(call, &asked, config);
    if (!address_read(&to, &asked.address, asked.length))
        return CALL_PROCEED;
    Attempt attempt = {call, socket_copies_find(&call->trapped), connect_trap_address(&asked),
                       MIN(asked.length, sizeof(Address))};
    bool is_far = !address_is_among(&to, config->machine);
    return attempt.socket.kind == SOCKET_TCP   ? connect_tcp(&attempt, &to, is_far)
           : attempt.socket.kind == SOCKET_UDP ? connect_udp(call, &to, is_far)
                                               : CALL_PROCEED;
}
