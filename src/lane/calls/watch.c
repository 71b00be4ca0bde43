#include "lane/calls/watch.h"

#include "lane/calls/file_calls.h"
#include "lane/calls/lane_path.h"
#include "lane/calls/written_names.h"
#include "lane/channel.h"
#include "lane/net/epoll_sets.h"
#include "lane/net/inbound.h"
#include "lane/net/outbound.h"

#include <glib-unix.h>
#include <poll.h>
#include <sys/syscall.h>

enum {
    MAX_BURST = 64
};

static const struct {
    int number;
    CallHandler handler;
} network_calls[] = {
    {SYS_connect, outbound_handle_connect},       {SYS_bind, outbound_handle_bind},
    {SYS_listen, inbound_handle_listen},          {SYS_epoll_create1, epoll_sets_handle_create},
#ifdef SYS_epoll_create
    {SYS_epoll_create, epoll_sets_handle_create},
#endif
};

int watch_install(bool has_way_out, GError **error)
{
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));
    file_calls_list(numbers);
    for (size_t i = 0; has_way_out && i < G_N_ELEMENTS(network_calls); i++)
        g_array_append_val(numbers, network_calls[i].number);
    return trap_install((const int *)numbers->data, numbers->len, error);
}

static void take_call(int trap)
{
    TrappedCall call;
    if (!trap_receive(trap, &call))
        return;
    CallHandler handler = file_calls_handle;
    for (size_t i = 0; i < G_N_ELEMENTS(network_calls); i++)
        handler = network_calls[i].number == call.number ? network_calls[i].handler : handler;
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

void watch_serve(int trap, pid_t agent, const char *scratch)
{
    written_names_open(scratch);
    lane_paths_open(agent);
    inbound_set_agent(agent);
    calls_serve();
    g_unix_fd_add(trap, G_IO_IN, on_call, NULL);
}
