#include "run/work/local.h"

#include "base/collections.h"
#include "run/slot/hosts.h"

static void drain(void *round)
{
    g_ptr_array_unref(round_give_up(round));
}

static bool is_finished(const Round *round, const Suite *suite)
{
    for (EACH(const Slot, slot, round->dispatcher->pool->slots))
        if (slot->is_busy && slot->work.planned->suite == suite)
            return false;
    return !round_has_more(round, suite);
}

/* A suite's hosts end with its last test, as under dotnet test, and so free what they hold. */
static void offer(void *self)
{
    Round *round = self;
    for (EACH(Slot, slot, round->dispatcher->pool->slots)) {
        const Suite *suite = slot->is_busy ? NULL : hosts_warm_suite(slot);
        if (suite != NULL && is_finished(round, suite))
            hosts_retire(slot, false);
    }
    round_offer(round);
}

void local_run(Round *round)
{
    static const WorkSource source = {round_poll, offer,          round_finish, round_take_back,
                                      drain,      round_has_more, round_is_over};
    const Plan *plan = round->plan;
    round_prepare(round, false);
    round_expect_all(round);
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        SuiteCosts costs = {0};
        if (plan->recorder->history != NULL)
            history_suite_costs(plan->recorder->history, planned->history_key,
                                &costs.host_start_usec, &costs.request_usec);
        if (planned_needs_fresh_hosts(planned, plan->info->settings))
            costs.request_usec = costs.host_start_usec;
        g_autoptr(GPtrArray) units = sharing_to_schedule(
            conflicts_sharing(&round->conflicts, planned->suite), planned->units);
        scheduler_add(round->scheduler, units, costs);
    }
    round_run(round, &source, NULL);
}
