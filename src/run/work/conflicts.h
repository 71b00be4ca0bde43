/* Carries out the rulings on held claims: withdraws hosts, and has their units run again. */
#pragma once
#include "run/core/repeats.h"
#include "run/work/dispatcher.h"
#include "run/work/sharing.h"
#include "schedule/scheduler.h"

typedef struct {
    const Dispatcher *dispatcher;
    Scheduler *scheduler;
    Repeats *repeats;
    GHashTable *suites; /* Suite -> SuiteSharing */
} Conflicts;

/* Once the units have their estimates. */
Conflicts conflicts_make(const Dispatcher *dispatcher, Scheduler *scheduler, Repeats *repeats);
void conflicts_clear(Conflicts *conflicts);

static inline SuiteSharing *conflicts_sharing(const Conflicts *conflicts, const Suite *suite)
{
    return g_hash_table_lookup(conflicts->suites, suite);
}

/* At the start of each turn. */
void conflicts_settle(Conflicts *conflicts);

/* The slot's batch has finished with these Units. */
void conflicts_note_finished(const Conflicts *conflicts, const Slot *slot, const GPtrArray *units);
