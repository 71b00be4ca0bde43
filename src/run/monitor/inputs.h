/* With --affected: follows which units each host is asked for and how they fare, and at the end of
 * the run makes their records from what those hosts have used. */
#pragma once

#include "run/slot/slot.h"

typedef struct {
    Sink sink; /* for the results of each round, before any other sink has changed them */
    const SlotPool *pool;
    GPtrArray *hosts;          /* that have had a request, and still run */
    GHashTable *executions;    /* by Unit, and by PlannedSuite for its discovery */
    GHashTable *faulty_suites; /* labels */
    GPtrArray *missed; /* the names of the tests that have failed, although they are unaffected */
} InputMonitor;

InputMonitor input_monitor_make(const SlotPool *pool);
void input_monitor_clear(InputMonitor *monitor);

/* As in SlotListener. */
void input_monitor_on_request(InputMonitor *monitor, const Slot *slot, const GPtrArray *tests);
void input_monitor_on_answer(InputMonitor *monitor, const Slot *slot);
void input_monitor_on_end(InputMonitor *monitor, const Slot *slot, int process);

/* Once the lanes have ended, and before what tests left is written back. */
void input_monitor_finish(InputMonitor *monitor);
