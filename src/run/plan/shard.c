#include "run/plan/shard.h"

#include "base/collections.h"
#include "base/hash.h"
#include "base/text.h"
#include "run/plan/estimates.h"
#include "run/plan/identity.h"

#include <inttypes.h>

static void mention_if_unknown(const Plan *plan, int64_t known, int64_t tests)
{
    if (plan->info->request->durations != NULL && known * 2 < tests)
        recorder_warn(plan->recorder, "durations-unmatched",
                      "--durations knows the classes of only %" PRId64 " of %" PRId64
                      " tests; the rest are balanced by their number",
                      known, tests);
}

/* The units that the history lacks take its mean for a test. */
static bool use_history(GArray *weighted)
{
    int64_t usec = 0, tests = 0;
    for (size_t i = 0; i < weighted->len; i++) {
        const Unit *unit = g_array_index(weighted, WeightedUnit, i).owner;
        usec += MAX(unit->expected_usec, 0);
        tests += unit->expected_usec != UNKNOWN_USEC ? unit->tests->len : 0;
    }
    for (size_t i = 0; tests > 0 && i < weighted->len; i++) {
        WeightedUnit *entry = &g_array_index(weighted, WeightedUnit, i);
        int64_t own = ((Unit *)entry->owner)->expected_usec;
        entry->usec = MAX(own != UNKNOWN_USEC ? own : usec / tests * entry->tests, 1);
    }
    return tests > 0;
}

GArray *shard_weigh_units(const Plan *plan, bool *out_has_times)
{
    GArray *weighted = g_array_new(false, false, sizeof(WeightedUnit));
    int64_t known = 0, tests = 0;
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        g_autoptr(Costs) costs = estimates_costs(plan, planned);
        if (plan->info->request->durations == NULL)
            estimates_assign(plan, planned);
        for (EACH(Unit, unit, planned->units)) {
            int64_t weight = costs_of_unit(costs, unit, &known);
            WeightedUnit entry = {
                planned->suite->label,     unit->name, unit->tests->len, weight, weight, unit,
                .position = unit->position};
            g_array_append_val(weighted, entry);
            tests += unit->tests->len;
        }
    }
    mention_if_unknown(plan, known, tests);
    weighted_units_sort(weighted);
    *out_has_times = plan->info->request->durations != NULL ? known > 0 : use_history(weighted);
    return weighted;
}

static void mention_local_limits(const Plan *plan)
{
    const GPtrArray *resources = plan->info->config->resources;
    if (plan->info->request->shard.count == 1 || !run_executes_tests(plan->info))
        return;
    for (EACH(Rule, rule, resources))
        recorder_warn(plan->recorder, "shard-limit",
                      "the limit of [resource %s] holds in each shard by itself; --queue keeps it "
                      "across machines",
                      rule->name);
    if (plan->info->settings->serial == SERIAL_RUN)
        recorder_warn(
            plan->recorder, "shard-limit",
            "--serial run holds in each shard by itself; --queue keeps it across machines");
    if (plan->info->settings->minimum_expected_tests > 0)
        recorder_inform(
            plan->recorder, "shard-limit",
            "--minimum-expected-tests is for all shards together, and `lanes merge` checks it");
}

GHashTable *shard_take(const Plan *plan)
{
    Shard shard = plan->info->request->shard;
    bool has_times;
    g_autoptr(GArray) weighted = shard_weigh_units(plan, &has_times);
    weighted_units_divide(weighted, shard.count);
    g_auto(SharePlanned) share = identity_describe(plan, weighted);
    GHashTable *own_units = g_hash_table_new(NULL, NULL);
    uint64_t division = 0;
    for (EACH_AT(const WeightedUnit, entry, weighted)) {
        division += hash_text(entry->name, hash_text(entry->suite, entry->shard));
        if (entry->shard + 1 == shard.index)
            g_hash_table_add(own_units, entry->owner);
    }
    share.plan = hash_spelled(division);
    recorder_emit(plan->recorder, &(Event){EVENT_SHARE_PLANNED, .share_planned = share});
    mention_local_limits(plan);
    return own_units;
}
