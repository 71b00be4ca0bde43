/* The loop that keeps the slots busy.
 *
 * A host's results are reported as they arrive. All else is only noted by its callback: between two
 * turns of the main loop the dispatcher looks at each slot, and starts or frees hosts and lanes. */
#pragma once
#include "run/monitor/monitors.h"
#include "run/work/source.h"

typedef struct {
    const Plan *plan;
    Recorder *recorder;
    SlotPool *pool;
    Monitors *monitors;
    /* While a source runs. */
    GHashTable *leases; /* by Slot */
    const WorkSource *source;
    void *self;
    bool has_asked_for_stacks; /* as the run was stopped */
} Dispatcher;

/* Calls `step` after each change, until it returns true. The monitors go on meanwhile. */
void dispatcher_loop(Dispatcher *dispatcher, bool (*step)(void *data), void *data);

/* Returns when the source says that it is over. It must have cancelled any batch that is left. */
void dispatcher_run(Dispatcher *dispatcher, const WorkSource *source, void *self);

/* For a source, and an idle slot. */
void dispatcher_start(Dispatcher *dispatcher, Slot *slot, Assignment work);

/* Ends the slot's batch, if it has one. The source's `finish` is not called. */
void dispatcher_cancel(Dispatcher *dispatcher, Slot *slot);

/* NULL while the slot is idle. */
static inline Lease *dispatcher_lease(const Dispatcher *dispatcher, const Slot *slot)
{
    return g_hash_table_lookup(dispatcher->leases, slot);
}

/* As lease_withdraw. The source's `finish` gets the rest of the batch. */
GPtrArray *dispatcher_withdraw(const Dispatcher *dispatcher, Slot *slot, const GPtrArray *again);
