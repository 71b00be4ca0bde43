/* Follows the CPU time and the memory of each lane, and what other programs leave. */
#pragma once
#include "lane/load.h"
#include "lane/usage.h"
#include "run/slot/slot.h"
#include "schedule/admission.h"

typedef struct {
    const SlotPool *pool;
    UsageTable *table;
    LoadSample first, last; /* the first is from after the build */
    GArray *lanes; /* the Usage of each slot that there was at first, as it was last sampled */
    int64_t next_at;
    int64_t emitted_at, cpu_usec, peak_bytes; /* the last two since that event */
} UsageMonitor;

UsageMonitor usage_monitor_make(const SlotPool *pool);
void usage_monitor_clear(UsageMonitor *monitor);

/* Gets the CPU time that a lane has used since the last sample, and the memory that it holds.
 * Returns whether the lane is still starting. */
typedef bool (*UsageTaker)(const Slot *slot, Usage used, void *data);

/* Samples every lane, as often as takes a fiftieth of the time. Passes that to `take` and the
 * admission, and now and then emits an event. */
void usage_monitor_tick(UsageMonitor *monitor, Admission *admission, bool watches_memory,
                        UsageTaker take, void *data);

/* The lane's processes are gone. */
void usage_monitor_forget(UsageMonitor *monitor, const Slot *slot);

static inline int64_t usage_resident_bytes(const UsageMonitor *monitor, const Slot *slot)
{
    return slot->number <= (int)monitor->lanes->len
               ? g_array_index(monitor->lanes, Usage, slot->number - 1).resident_bytes
               : 0;
}

/* What all lanes hold now. It takes no sample. */
int64_t usage_measure_resident_bytes(UsageMonitor *monitor);
