#include "run/meter.h"

#include "run/lease.h"

#define REST_PER_WORK 100

void meter_tick(Run *run)
{
    int64_t started = run_now(run);
    if (run->scheduler == NULL || started < run->next_census)
        return;
    census_take(run->census);
    for (size_t i = 0; i < run->stations->len; i++) {
        Station *station = run->stations->pdata[i];
        Usage before = station->usage;
        station->usage = station->lane != NULL
                             ? census_usage(run->census, lane_keeper_pid(station->lane))
                             : (Usage){0};
        if (station->lease != NULL)
            lease_add_usage(station->lease,
                            (Usage){MAX(station->usage.cpu_usec - before.cpu_usec, 0),
                                    station->usage.resident_bytes});
    }
    run->next_census = started + (run_now(run) - started) * REST_PER_WORK;
}
