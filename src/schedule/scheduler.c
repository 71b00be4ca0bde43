#include "schedule/scheduler.h"

#include "base/collections.h"
#include "schedule/scheduler_state.h"

enum {
    MANY_TESTS = 100,
    /* With what its host spends on it. */
    QUICK_TEST_USEC = 5000,
    LONG_COMPUTING_USEC = 5000000,
    /* A batch that nothing has timed is a mere sample, up to one part in so many of its suite. */
    SAMPLE_PARTS = 10,
};

Scheduler *scheduler_new(int lanes, bool avoids_hosts)
{
    return NEW(Scheduler, g_ptr_array_new_with_free_func(backlog_free), g_new0(Lease, lanes), lanes,
               avoids_hosts, .last = g_new0(LastBatch, lanes));
}

void scheduler_free(Scheduler *scheduler)
{
    if (scheduler == NULL)
        return;
    for (int lane = 0; lane < scheduler->lanes; lane++)
        g_clear_pointer(&scheduler->leases[lane].units, g_ptr_array_unref);
    g_ptr_array_unref(scheduler->backlogs);
    g_free(scheduler->leases);
    g_free(scheduler->last);
    g_free(scheduler);
}

static void sort_backlogs(Scheduler *scheduler, const Suite *only)
{
    for (EACH(Backlog, backlog, scheduler->backlogs))
        if (only == NULL || backlog->suite == only)
            backlog_sort(backlog);
}

static Backlog *backlog_for(Scheduler *scheduler, const Unit *unit, SuiteCosts costs)
{
    for (size_t i = scheduler->backlogs->len; i-- > 0;) {
        Backlog *backlog = scheduler->backlogs->pdata[i];
        if (backlog_takes(backlog, unit))
            return backlog;
    }
    Backlog *backlog = backlog_new(unit, costs);
    g_ptr_array_add(scheduler->backlogs, backlog);
    return backlog;
}

void scheduler_add(Scheduler *scheduler, const GPtrArray *units, SuiteCosts costs)
{
    /* Backwards, and the sort is stable: equal units go in the order of their discovery. */
    for (size_t i = units->len; i-- > 0;) {
        Unit *unit = units->pdata[i];
        Backlog *backlog = backlog_for(scheduler, unit, costs);
        bool known = unit->expected_usec != UNKNOWN_USEC;
        backlog_file(backlog, unit);
        backlog_count(backlog, unit, 1);
        if (known)
            backlog_add_sample(backlog, unit->tests->len, unit->expected_usec, unit->wait_usec);
        scheduler->guessed_tests += known ? 0 : unit->tests->len;
    }
    sort_backlogs(scheduler, units->len > 0 ? ((Unit *)units->pdata[0])->suite : NULL);
}

void scheduler_return(Scheduler *scheduler, int lane, const GPtrArray *units)
{
    scheduler->last[lane] = (LastBatch){0};
    for (EACH(Unit, unit, units)) {
        Backlog *backlog = backlog_for(scheduler, unit, (SuiteCosts){0});
        backlog_file(backlog, unit);
        backlog_count(backlog, unit, 1);
    }
    sort_backlogs(scheduler, NULL);
}

void scheduler_keep_apart(Scheduler *scheduler, int cores)
{
    scheduler->apart_cores = cores;
}

void scheduler_put_failures_first(Scheduler *scheduler)
{
    scheduler->puts_failures_first = true;
}

bool scheduler_is_apart(const Scheduler *scheduler, int lane)
{
    return scheduler->leases[lane].is_apart;
}

void scheduler_urge(Scheduler *scheduler, const Suite *suite)
{
    scheduler->urged = suite;
}

void scheduler_reconsider(Scheduler *scheduler)
{
    for (EACH(Backlog, backlog, scheduler->backlogs)) {
        g_autoptr(GPtrArray) unmarked = g_ptr_array_new();
        GPtrArray *parts[] = {backlog->known, backlog->guessed, backlog->ordered};
        for (size_t part = 0; part < G_N_ELEMENTS(parts); part++) {
            g_ptr_array_extend(unmarked, parts[part], NULL, NULL);
            g_ptr_array_set_size(parts[part], 0);
        }
        for (size_t u = 0; u < unmarked->len; u++)
            backlog_file(backlog, unmarked->pdata[u]);
    }
    sort_backlogs(scheduler, NULL);
    for (Lease *lease = scheduler->leases; lease < scheduler->leases + scheduler->lanes; lease++)
        for (size_t i = 0; lease->units != NULL && i < lease->units->len; i++)
            lease->alone |= ((Unit *)lease->units->pdata[i])->alone;
}

void scheduler_keep_whole(Scheduler *scheduler)
{
    scheduler->keeps_whole = true;
}

void scheduler_govern(Scheduler *scheduler, Admission *admission)
{
    scheduler->admission = admission;
}

int scheduler_width(const Scheduler *scheduler)
{
    if (scheduler->admission == NULL)
        return scheduler->lanes;
    double usec = 0, cpu_usec = 0;
    for (EACH(const Backlog, backlog, scheduler->backlogs)) {
        int64_t unsampled = backlog_usec(backlog) - backlog->sampled_usec;
        usec += (double)backlog_usec(backlog);
        cpu_usec += (double)backlog->cpu_usec +
                    (double)unsampled *
                        admission_cpu_percent(scheduler->admission, backlog->suite, (Demand){0}) /
                        100;
    }
    int width = 1;
    int cpu_percent = usec > 0 ? (int)(100 * cpu_usec / usec) : 100;
    for (EACH(const Backlog, backlog, scheduler->backlogs)) {
        int own = admission_width(scheduler->admission, backlog->suite, cpu_percent);
        width = MAX(width, own);
    }
    return width;
}

void scheduler_limit(Scheduler *scheduler, unsigned resource, int lanes)
{
    scheduler->limits[resource] = lanes;
}

void scheduler_limit_suites(Scheduler *scheduler, int suites)
{
    scheduler->max_suites = suites;
}

uint64_t scheduler_awaited(const Scheduler *scheduler)
{
    uint64_t awaited = 0;
    for (size_t i = 0; i < scheduler->backlogs->len; i++)
        if (backlog_units(scheduler->backlogs->pdata[i]) > 0)
            awaited |= scheduler_full_resources(scheduler, scheduler->backlogs->pdata[i]);
    return awaited;
}

bool scheduler_awaits_markers(const Scheduler *scheduler)
{
    bool awaits = false;
    for (int lane = 0; lane < scheduler->lanes; lane++)
        awaits |= scheduler->leases[lane].alone;
    for (EACH(const Backlog, backlog, scheduler->backlogs))
        awaits |= backlog->alone->len + backlog->keyed->len > 0;
    return awaits;
}

void scheduler_finish(Scheduler *scheduler, int lane, int64_t test_usec, int64_t request_usec)
{
    Lease *lease = &scheduler->leases[lane];
    Backlog *backlog = lease->backlog;
    if (test_usec != UNKNOWN_USEC)
        backlog_add_sample(backlog, lease->tests, test_usec, lease->wait_usec);
    /* The least seen, since any one measurement includes a class's own set-up. */
    if (request_usec != UNKNOWN_USEC &&
        (!backlog->request_measured || request_usec < backlog->costs.request_usec)) {
        backlog->costs.request_usec = request_usec;
        backlog->request_measured = true;
    }
    if (scheduler->admission != NULL)
        admission_release(scheduler->admission, lane);
    g_ptr_array_unref(lease->units);
    *lease = (Lease){0};
}

bool scheduler_has_quick_tests(const Scheduler *scheduler, int lane)
{
    const Lease *lease = &scheduler->leases[lane];
    return lease->tests >= MANY_TESTS && lease->work_usec <= lease->tests * QUICK_TEST_USEC;
}

bool scheduler_computes_long(const Scheduler *scheduler, int lane)
{
    const Lease *lease = &scheduler->leases[lane];
    const Backlog *backlog = lease->backlog;
    if (backlog->seen_tests == 0 && lease->tests * SAMPLE_PARTS <= backlog->guessed_tests)
        return false;
    int64_t usec = -lease->tests * QUICK_TEST_USEC;
    for (EACH(const Unit, unit, lease->units)) {
        int percent = scheduler->admission != NULL
                          ? admission_cpu_percent(scheduler->admission, unit->suite, unit->demand)
                          : 100;
        usec += backlog_unit_usec(backlog, unit) * MIN(percent, 100) / 100;
    }
    return usec >= LONG_COMPUTING_USEC;
}

void scheduler_note_host_start(Scheduler *scheduler, int lane, int64_t usec)
{
    Backlog *backlog = scheduler->leases[lane].backlog;
    backlog->jump_usec = backlog->jump_usec > 0 ? MIN(backlog->jump_usec, usec) : usec;
}

bool scheduler_can_continue(const Scheduler *scheduler, int lane)
{
    for (size_t i = 0; i < scheduler->backlogs->len; i++)
        if (scheduler_find_next(scheduler, lane, scheduler->backlogs->pdata[i], &(size_t){0}))
            return true;
    return false;
}

size_t scheduler_waiting(const Scheduler *scheduler, const Suite *suite)
{
    size_t count = 0;
    for (EACH(const Backlog, backlog, scheduler->backlogs))
        if (suite == NULL || backlog->suite == suite)
            count += backlog_units(backlog);
    return count;
}

int64_t scheduler_longest_usec(const Scheduler *scheduler, const Suite *suite)
{
    int64_t longest = 0;
    for (EACH(const Backlog, backlog, scheduler->backlogs))
        if (backlog->suite == suite)
            longest = MAX(longest, backlog_longest_usec(backlog));
    return longest;
}

GPtrArray *scheduler_drain(Scheduler *scheduler, const Suite *suite)
{
    GPtrArray *units = g_ptr_array_new();
    for (EACH(Backlog, backlog, scheduler->backlogs)) {
        if (suite != NULL && backlog->suite != suite)
            continue;
        GPtrArray *parts[] = {backlog->alone, backlog->keyed, backlog->known, backlog->guessed};
        for (size_t part = 0; part < G_N_ELEMENTS(parts); part++)
            while (parts[part]->len > 0)
                g_ptr_array_add(units, g_ptr_array_steal_index(parts[part], parts[part]->len - 1));
        g_ptr_array_extend(units, backlog->ordered, NULL, NULL);
        g_ptr_array_set_size(backlog->ordered, 0);
        backlog->known_usec = backlog->wait_usec = backlog->cpu_usec = backlog->sampled_usec = 0;
        backlog->guessed_tests = backlog->failed_last = 0;
    }
    return units;
}

int64_t scheduler_time_left(const Scheduler *scheduler, int64_t now)
{
    int busy = 0;
    for (int lane = 0; lane < scheduler->lanes; lane++)
        busy += scheduler->leases[lane].backlog != NULL;
    int width = scheduler_width(scheduler);
    int64_t alone = 0, start = 0;
    for (EACH(const Backlog, backlog, scheduler->backlogs))
        for (size_t u = 0; u < backlog->alone->len; u++)
            alone += backlog_unit_usec(backlog, backlog->alone->pdata[u]);
    int64_t left =
        alone + (scheduler_total_left(scheduler, now) - alone) / MAX(MAX(width, busy), 1);
    for (EACH(const Backlog, backlog, scheduler->backlogs)) {
        if (backlog->seen_tests == 0 && backlog->guessed_tests > 0)
            return UNKNOWN_USEC;
        if (scheduler->last[0].backlog == NULL)
            start = MAX(start, backlog->costs.host_start_usec);
        left = MAX(left, backlog_longest_usec(backlog));
        left = MAX(left, backlog_usec(backlog) / scheduler_backlog_width(scheduler, backlog));
    }
    for (int lane = 0; lane < scheduler->lanes; lane++)
        left = MAX(left, scheduler_lease_left(&scheduler->leases[lane], now));
    return left + start;
}
