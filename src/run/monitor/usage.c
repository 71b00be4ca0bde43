#include "run/monitor/usage.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/limits.h"

#define REST_PER_WORK 50
/* Events thin out as the run goes on: an hour has about 1,000. */
#define LEAST_EVENT_GAP_USEC (250 * G_TIME_SPAN_MILLISECOND)
#define AGE_PER_EVENT_GAP 200
/* Signs that the machine is running out of memory, whatever the budget says. */
#define LEAST_FREE_BYTES (INT64_C(256) << 20)
#define MOST_STALL_PERCENT 10

UsageMonitor usage_monitor_make(const SlotPool *pool)
{
    /* The first sample then has all that the lanes did since they were opened. */
    LoadSample load = load_sample();
    GArray *lanes = g_array_set_size(g_array_new(false, true, sizeof(Usage)), pool->slots->len);
    return (UsageMonitor){
        pool, usage_table_new(), load, load, lanes, .emitted_at = run_now(pool->plan->info)};
}

void usage_monitor_clear(UsageMonitor *monitor)
{
    usage_table_free(monitor->table);
    g_array_unref(monitor->lanes);
}

static Usage sample_lane(UsageMonitor *monitor, const Slot *slot)
{
    Usage *usage = &g_array_index(monitor->lanes, Usage, slot->number - 1), before = *usage;
    *usage = slot->lane != NULL ? usage_table_get(monitor->table, lane_keeper_pid(slot->lane))
                                : (Usage){0};
    return (Usage){MAX(usage->cpu_usec - before.cpu_usec, 0), usage->resident_bytes};
}

static void emit_if_due(UsageMonitor *monitor, Usage all)
{
    const Plan *plan = monitor->pool->plan;
    int64_t now = run_now(plan->info), gap = now - monitor->emitted_at;
    monitor->cpu_usec += all.cpu_usec;
    monitor->peak_bytes = MAX(monitor->peak_bytes, all.resident_bytes);
    if (gap < MAX(LEAST_EVENT_GAP_USEC, now / AGE_PER_EVENT_GAP))
        return;
    UsageSampled sample = {100 * monitor->cpu_usec / gap, monitor->peak_bytes};
    recorder_emit(plan->recorder, &(Event){EVENT_USAGE_SAMPLED, .usage_sampled = sample});
    monitor->emitted_at = now;
    monitor->cpu_usec = monitor->peak_bytes = 0;
}

/* On a busy machine a sample's wall time is mostly a wait for the CPU. */
static int64_t own_cpu_usec(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return timespec_usec(time);
}

void usage_monitor_tick(UsageMonitor *monitor, Admission *admission, bool watches_memory,
                        UsageTaker take, void *data)
{
    const Plan *plan = monitor->pool->plan;
    int64_t started = run_now(plan->info);
    if (started < monitor->next_at)
        return;
    int64_t cpu_before = own_cpu_usec();
    LoadSample before = monitor->last, now = monitor->last = load_sample();
    int64_t usec = MAX(now.at - before.at, 1);
    usage_table_read(monitor->table);
    Usage all = {0};
    for (int i = 0; i < (int)monitor->lanes->len; i++) {
        const Slot *slot = pool_slot(monitor->pool, i);
        Usage used = sample_lane(monitor, slot);
        LaneLoad load = {take(slot, used, data), (int)(100 * used.cpu_usec / usec),
                         used.resident_bytes};
        if (i < plan->width)
            admission_observe(admission, i, load, usec);
        all = (Usage){all.cpu_usec + used.cpu_usec, all.resident_bytes + used.resident_bytes};
    }
    int64_t busy = now.busy_usec - before.busy_usec - (now.nice_usec - before.nice_usec);
    int64_t outside =
        100 * (busy - all.cpu_usec) / usec - INT64_C(100) * MAX(now.cpus - plan->info->cores, 0);
    bool lacks_memory = watches_memory && (memory_stall_percent() >= MOST_STALL_PERCENT ||
                                           memory_usable() < LEAST_FREE_BYTES);
    admission_observe_machine(admission, (int)MAX(outside, 0), lacks_memory, usec);
    emit_if_due(monitor, all);
    monitor->next_at = started + (own_cpu_usec() - cpu_before) * REST_PER_WORK;
}

int64_t usage_measure_resident_bytes(UsageMonitor *monitor)
{
    int64_t bytes = 0;
    usage_table_read(monitor->table);
    for (EACH(const Slot, slot, monitor->pool->slots))
        if (slot->lane != NULL)
            bytes += usage_table_get(monitor->table, lane_keeper_pid(slot->lane)).resident_bytes;
    return bytes;
}

void usage_monitor_forget(UsageMonitor *monitor, const Slot *slot)
{
    g_array_index(monitor->lanes, Usage, slot->number - 1).resident_bytes = 0;
}
