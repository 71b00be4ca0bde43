#include "schedule/scheduler_state.h"
#include "base/collections.h"

uint64_t scheduler_full_resources(const Scheduler *scheduler, const Backlog *backlog)
{
    uint64_t full = 0;
    for (unsigned i = 0; backlog->needs.resources >> i != 0; i++) {
        int users = 0;
        for (int lane = 0; lane < scheduler->lanes; lane++) {
            const Backlog *held = scheduler->leases[lane].backlog;
            users += held != NULL && (held->needs.resources & needs_bit(i)) != 0;
        }
        full |= users >= MAX(scheduler->limits[i], 1) ? needs_bit(i) : 0;
    }
    return full & backlog->needs.resources;
}

/* A suite keeps its turn between batches, for as long as it has units that wait. */
static bool has_turn(const Scheduler *scheduler, const Suite *suite)
{
    g_autoptr(GHashTable) running = g_hash_table_new(NULL, NULL);
    for (int lane = 0; lane < scheduler->lanes; lane++) {
        const Backlog *last = scheduler->last[lane].backlog;
        for (EACH(const Backlog, backlog, last != NULL ? scheduler->backlogs : NULL))
            if (backlog == scheduler->leases[lane].backlog ||
                (backlog->suite == last->suite && backlog_units(backlog) > 0))
                g_hash_table_add(running, (Suite *)backlog->suite);
    }
    return g_hash_table_contains(running, suite) ||
           (int)g_hash_table_size(running) < scheduler->max_suites;
}

bool scheduler_is_open(const Scheduler *scheduler, const Backlog *backlog)
{
    return scheduler_full_resources(scheduler, backlog) == 0 &&
           (scheduler->max_suites == 0 || has_turn(scheduler, backlog->suite));
}

int scheduler_backlog_width(const Scheduler *scheduler, const Backlog *backlog)
{
    int width = scheduler->lanes;
    for (unsigned i = 0; backlog->needs.resources >> i != 0; i++)
        if ((backlog->needs.resources & needs_bit(i)) != 0)
            width = MIN(width, MAX(scheduler->limits[i], 1));
    return width;
}

int64_t scheduler_lease_left(const Lease *lease, int64_t now)
{
    if (lease->backlog == NULL)
        return 0;
    return now > lease->ends_at ? now - lease->ends_at
                                : MIN(lease->ends_at - now, lease->work_usec);
}

int64_t scheduler_total_left(const Scheduler *scheduler, int64_t now)
{
    int64_t total = 0;
    for (size_t i = 0; i < scheduler->backlogs->len; i++)
        total += backlog_usec(scheduler->backlogs->pdata[i]);
    for (int lane = 0; lane < scheduler->lanes; lane++)
        total += scheduler_lease_left(&scheduler->leases[lane], now);
    return total;
}

bool scheduler_find_next(const Scheduler *scheduler, int lane, const Backlog *backlog,
                         size_t *out_index)
{
    const LastBatch *last = &scheduler->last[lane];
    return last->backlog != NULL && last->backlog->suite == backlog->suite &&
           backlog_find(backlog, last->position + 1, out_index);
}
