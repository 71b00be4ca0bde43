/* Servers outside the lanes: which of them several lanes use, and what a failure should say. */
#pragma once
#include "run/slot/slot.h"
#include "schedule/scheduler.h"

typedef struct {
    const Plan *plan;
    GHashTable *servers; /* by name */
    GHashTable *marked;  /* the PlannedSuites whose serial markers it has made hold */
    int warnings;
    Scheduler *scheduler; /* those of the latest round */
    Admission *admission;
} ServerMonitor;

ServerMonitor servers_watch(const Plan *plan);
void servers_clear(ServerMonitor *monitor);

/* Holds the serial markers of each suite whose lanes shared a server last time. */
void servers_begin_round(ServerMonitor *monitor, Scheduler *scheduler, Admission *admission);

/* As in SlotListener. */
void servers_on_connect(ServerMonitor *monitor, const Slot *slot, const char *name);
void servers_add_hints(const ServerMonitor *monitor, const Slot *slot, GString *message);
