#include "run/meter.h"

#include "lane/limits.h"
#include "run/lease.h"

#define REST_PER_WORK 50
/* Events thin out as the run goes on: an hour has about 1,000. */
#define LEAST_EVENT_GAP_USEC (250 * G_TIME_SPAN_MILLISECOND)
#define AGE_PER_EVENT_GAP 200
/* Signs that the machine is running out of memory, whatever the budget says. */
#define LEAST_FREE_BYTES (INT64_C(256) << 20)
#define MOST_STALL_PERCENT 10

struct Meter {
    UsageTable *census;
    int64_t next_at;
    LoadSample last;
    int64_t told_at, untold_cpu_usec, untold_bytes;
};

Meter *meter_new(void)
{
    return g_memdup2(&(Meter){usage_table_new()}, sizeof(Meter));
}

void meter_free(Meter *meter)
{
    usage_table_free(meter->census);
    g_free(meter);
}

/* Returns what the lane has used since the last sample, and holds now. */
static Usage sample_lane(Run *run, Station *station, int64_t usec)
{
    Usage before = station->usage;
    station->usage = station->lane != NULL
                         ? usage_table_get(run->meter->census, lane_keeper_pid(station->lane))
                         : (Usage){0};
    Usage used = {MAX(station->usage.cpu_usec - before.cpu_usec, 0), station->usage.resident_bytes};
    if (station->lease != NULL)
        lease_add_usage(station->lease, used);
    LaneLoad load = {station->lease != NULL && lease_is_starting(station->lease),
                     (int)(100 * used.cpu_usec / usec), used.resident_bytes};
    if (station->number <= run->width)
        admission_observe(run->admission, station->number - 1, load, usec);
    return used;
}

static void tell(Run *run, Usage all)
{
    Meter *meter = run->meter;
    int64_t now = run_now(run), gap = now - meter->told_at;
    meter->untold_cpu_usec += all.cpu_usec;
    meter->untold_bytes = MAX(meter->untold_bytes, all.resident_bytes);
    if (gap < MAX(LEAST_EVENT_GAP_USEC, now / AGE_PER_EVENT_GAP))
        return;
    run_emit(run,
             &(Event){EVENT_USAGE_SAMPLED,
                      .usage_sampled = {100 * meter->untold_cpu_usec / gap, meter->untold_bytes}});
    meter->told_at = now;
    meter->untold_cpu_usec = meter->untold_bytes = 0;
}

void meter_tick(Run *run)
{
    Meter *meter = run->meter;
    int64_t started = run_now(run);
    if (run->scheduler == NULL || run->lab != NULL || started < meter->next_at)
        return;
    /* The first sample has all that the lanes did since they were opened. */
    LoadSample before = meter->last.at != 0 ? meter->last : run->load,
               now = meter->last = load_sample();
    meter->told_at = MAX(meter->told_at, run->load.at - run->started);
    int64_t usec = MAX(now.at - before.at, 1);
    usage_table_read(meter->census);
    Usage all = {0};
    for (size_t i = 0; i < run->stations->len; i++) {
        Usage used = sample_lane(run, run->stations->pdata[i], usec);
        all = (Usage){all.cpu_usec + used.cpu_usec, all.resident_bytes + used.resident_bytes};
    }
    int64_t busy = now.busy_usec - before.busy_usec - (now.nice_usec - before.nice_usec);
    int64_t outside =
        100 * (busy - all.cpu_usec) / usec - INT64_C(100) * MAX(now.cpus - run->cores, 0);
    bool lacks_memory = run->memory_bytes > 0 && (memory_stall_percent() >= MOST_STALL_PERCENT ||
                                                  memory_usable() < LEAST_FREE_BYTES);
    admission_observe_machine(run->admission, (int)MAX(outside, 0), lacks_memory, usec);
    tell(run, all);
    meter->next_at = started + (run_now(run) - started) * REST_PER_WORK;
}
