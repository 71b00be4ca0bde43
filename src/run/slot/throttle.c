#include "run/slot/throttle.h"

#include <signal.h>

enum {
    RUN_MS = 20,
    PAUSE_MS = 230,
};

struct Throttle {
    Slot *slot;
    unsigned timer, pause_ms;
    bool is_paused;
};

static gboolean on_turn(void *data)
{
    Throttle *throttle = data;
    Host *host = throttle->slot->current.host;
    bool pauses = !throttle->is_paused && host != NULL && host_state(host) == HOST_BUSY;
    if (host != NULL && (pauses || throttle->is_paused))
        host_signal(host, pauses ? SIGSTOP : SIGCONT);
    throttle->is_paused = pauses;
    throttle->timer = g_timeout_add(pauses ? throttle->pause_ms : RUN_MS, on_turn, throttle);
    return G_SOURCE_REMOVE;
}

Throttle *throttle_new(Slot *slot)
{
    Throttle *throttle = g_new(Throttle, 1);
    *throttle = (Throttle){slot, g_timeout_add(RUN_MS, on_turn, throttle), PAUSE_MS};
    return throttle;
}

void throttle_free(Throttle *throttle)
{
    if (throttle->is_paused && throttle->slot->current.host != NULL)
        host_signal(throttle->slot->current.host, SIGCONT);
    g_source_remove(throttle->timer);
    g_free(throttle);
}

void throttle_lengthen(Throttle *throttle, int64_t pause_usec)
{
    throttle->pause_ms = MAX(throttle->pause_ms, pause_usec / 1000);
}
