/* Tells which servers outside the lanes a run uses. */
#pragma once
#include "run/slot/slot.h"

typedef struct {
    GHashTable *users; /* "SUITE SERVER" -> the first Slot to use it, or NULL once a second has */
    int warnings;
} ServerMonitor;

ServerMonitor servers_watch(void);
void servers_clear(ServerMonitor *monitor);

/* For each CLAIM_SERVER. */
void servers_on_claim(ServerMonitor *monitor, const Slot *slot, const char *name);
