#include "lane/calls/watch.h"

#include "lane/calls/caller_user.h"
#include "lane/calls/file_calls.h"
#include "lane/calls/input_calls.h"
#include "lane/calls/input_writer.h"
#include "lane/calls/lane_path.h"
#include "lane/calls/signals.h"
#include "lane/calls/written_names.h"
#include "lane/channel.h"
#include "lane/net/epoll_sets.h"
#include "lane/net/inbound.h"
#include "lane/net/outbound.h"
#include "lane/ports/bind.h"
#include "lane/ports/connect.h"
#include "lane/ports/socket_ends.h"

#include <glib-unix.h>
#include <poll.h>
#include <sys/syscall.h>

enum {
    MAX_BURST = 64
};

/* What is held beside the calls on files. */
typedef enum {
    WATCH_FILES_ONLY,
    WATCH_OUTBOUND,
    WATCH_MAPPED_PORTS,
} WatchKind;

static const struct {
    WatchKind kind;
    int number;
    CallHandler handler;
} other_calls[] = {
    {WATCH_OUTBOUND, SYS_connect, outbound_handle_connect},
    {WATCH_OUTBOUND, SYS_bind, outbound_handle_bind},
    {WATCH_OUTBOUND, SYS_listen, inbound_handle_listen},
    {WATCH_OUTBOUND, SYS_epoll_create1, epoll_sets_handle_create},
#ifdef SYS_epoll_create
    {WATCH_OUTBOUND, SYS_epoll_create, epoll_sets_handle_create},
#endif
    {WATCH_MAPPED_PORTS, SYS_socket, socket_copies_handle_socket},
    {WATCH_MAPPED_PORTS, SYS_bind, mapped_handle_bind},
    {WATCH_MAPPED_PORTS, SYS_listen, mapped_handle_listen},
    {WATCH_MAPPED_PORTS, SYS_connect, mapped_handle_connect},
    {WATCH_MAPPED_PORTS, SYS_getsockname, socket_ends_handle_read},
    {WATCH_MAPPED_PORTS, SYS_getpeername, socket_ends_handle_read},
    {WATCH_MAPPED_PORTS, SYS_kill, signals_handle_kill},
};

static WatchKind served;

static WatchKind watch_kind(const LaneSpec *spec, bool has_way_out)
{
    bool maps_ports = spec->kind == LANE_MAPPED_PORTS && spec->network != NETWORK_HOST;
    return has_way_out ? WATCH_OUTBOUND : maps_ports ? WATCH_MAPPED_PORTS : WATCH_FILES_ONLY;
}

int watch_install(const LaneSpec *spec, bool has_way_out, GError **error)
{
    WatchKind kind = watch_kind(spec, has_way_out);
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));
    file_calls_list(numbers, spec->logs_inputs);
    if (spec->logs_inputs && kind == WATCH_FILES_ONLY)
        g_array_append_val(numbers, (int){SYS_connect});
    for (size_t i = 0; i < G_N_ELEMENTS(other_calls); i++)
        if (other_calls[i].kind == kind)
            g_array_append_val(numbers, other_calls[i].number);
    return trap_install((const int *)numbers->data, numbers->len, error);
}

static void take_call(int trap)
{
    TrappedCall call;
    if (!trap_receive(trap, &call))
        return;
    input_calls_note(&call, served != WATCH_FILES_ONLY);
    CallHandler handler = file_calls_handle;
    for (size_t i = 0; i < G_N_ELEMENTS(other_calls); i++)
        if (other_calls[i].kind == served && other_calls[i].number == call.number)
            handler = other_calls[i].handler;
    call_handle(&call, handler);
}

/* Calls come in bursts, and a turn of the main loop costs as much as answering one. */
static gboolean on_call(int trap, GIOCondition condition, void *unused)
{
    if ((condition & G_IO_IN) == 0)
        return G_SOURCE_REMOVE;
    struct pollfd ready[] = {{trap, POLLIN, POLLIN}, {CHANNEL_EVENTS_FD, POLLIN}};
    for (int calls = 0; calls < MAX_BURST && ready[0].revents == POLLIN && ready[1].revents == 0;
         calls++) {
        take_call(trap);
        if (poll(ready, G_N_ELEMENTS(ready), 0) <= 0)
            break;
    }
    return G_SOURCE_CONTINUE;
}

void watch_serve(int trap, const LaneSpec *spec, const OutboundConfig *config, pid_t agent)
{
    served = watch_kind(spec, config->fds[OUTBOUND_DIAG] >= 0);
    if (served == WATCH_OUTBOUND)
        outbound_serve(config);
    if (served == WATCH_MAPPED_PORTS) {
        socket_ends_serve(config);
        mapped_bind_serve(config);
        mapped_connect_serve(config, spec->network == NETWORK_LOOPBACK);
    }
    if (spec->kind == LANE_MAPPED_PORTS)
        caller_user_allow();
    if (spec->logs_inputs)
        input_writer_open(spec->scratch);
    written_names_open(spec->scratch);
    lane_paths_open(agent, spec->kind == LANE_MAPPED_PORTS ? spec->scratch : NULL);
    inbound_set_agent(agent);
    calls_serve();
    g_unix_fd_add(trap, G_IO_IN, on_call, NULL);
}
