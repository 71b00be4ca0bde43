/* Which calls of a lane are held, and who answers each. */
#pragma once
#include "lane/calls/trap.h"

/* What is held beside the calls on files. */
typedef enum {
    WATCH_FILES_ONLY,
    WATCH_OUTBOUND,     /* the calls of lane/net/outbound.h */
    WATCH_MAPPED_PORTS, /* those of lane/ports, and signals */
} WatchKind;

/* In the agent. Returns as trap_install does. */
int watch_install(WatchKind kind, GError **error);

/* In the keeper: answers them on the main loop from now on. */
void watch_serve(int trap, WatchKind kind, pid_t agent, const char *scratch, bool has_mounts);
