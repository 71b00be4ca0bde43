#include "run/share.h"

#include "base/hash.h"
#include "base/text.h"
#include "drivers/frameworks/framework.h"
#include "run/expectations.h"

#include <inttypes.h>

static void mention_if_unknown(Run *run, int64_t known, int64_t tests)
{
    if (run->request->durations != NULL && known * 2 < tests)
        run_notice(run, NOTICE_WARNING, "durations-unmatched",
                   "--durations knows the classes of only %" PRId64 " of %" PRId64
                   " tests; the rest are balanced by their number",
                   known, tests);
}

/* The units that the history lacks take its mean for a test. */
static bool use_history(GArray *parcels)
{
    int64_t usec = 0, tests = 0;
    for (size_t i = 0; i < parcels->len; i++) {
        const Unit *unit = g_array_index(parcels, WeightedUnit, i).owner;
        usec += MAX(unit->expected_usec, 0);
        tests += unit->expected_usec != UNKNOWN_USEC ? unit->tests->len : 0;
    }
    for (size_t i = 0; tests > 0 && i < parcels->len; i++) {
        WeightedUnit *parcel = &g_array_index(parcels, WeightedUnit, i);
        int64_t own = ((Unit *)parcel->owner)->expected_usec;
        parcel->usec = MAX(own != UNKNOWN_USEC ? own : usec / tests * parcel->tests, 1);
    }
    return tests > 0;
}

GArray *share_parcels(Run *run, bool *out_has_times)
{
    GArray *parcels = g_array_new(false, false, sizeof(WeightedUnit));
    int64_t known = 0, tests = 0;
    for (size_t s = 0; s < run->subjects->len; s++) {
        const Subject *subject = run->subjects->pdata[s];
        g_autoptr(Costs) costs = expectations_costs(run, subject);
        if (run->request->durations == NULL)
            expectations_assign(run, subject);
        for (size_t i = 0; i < subject->units->len; i++) {
            Unit *unit = subject->units->pdata[i];
            int64_t weight = costs_of_unit(costs, unit, &known);
            WeightedUnit parcel = {
                subject->suite->label,     unit->name, unit->tests->len, weight, weight, unit,
                .position = unit->position};
            g_array_append_val(parcels, parcel);
            tests += unit->tests->len;
        }
    }
    mention_if_unknown(run, known, tests);
    weighted_units_sort(parcels);
    *out_has_times = run->request->durations != NULL ? known > 0 : use_history(parcels);
    return parcels;
}

static void mention_local_limits(Run *run)
{
    const GPtrArray *resources = run->request->config->resources;
    if (run->request->shard.count == 1 || run->results == NULL)
        return;
    for (size_t i = 0; i < resources->len; i++)
        run_notice(run, NOTICE_WARNING, "shard-limit",
                   "the limit of [resource %s] holds in each shard by itself; --queue keeps it "
                   "across machines",
                   ((Rule *)resources->pdata[i])->name);
    if (run->settings->serial == SERIAL_RUN)
        run_notice(run, NOTICE_WARNING, "shard-limit",
                   "--serial run holds in each shard by itself; --queue keeps it across machines");
    if (run->settings->minimum_expected_tests > 0)
        run_notice(
            run, NOTICE_INFO, "shard-limit",
            "--minimum-expected-tests is for all shards together, and `lanes merge` checks it");
}

void share_take_shard(Run *run)
{
    Shard shard = run->request->shard;
    bool has_times;
    g_autoptr(GArray) parcels = share_parcels(run, &has_times);
    weighted_units_divide(parcels, shard.count);
    g_auto(SharePlanned) share = share_describe(run, parcels);
    uint64_t plan = 0;
    for (size_t i = 0; i < parcels->len; i++) {
        const WeightedUnit *parcel = &g_array_index(parcels, WeightedUnit, i);
        const Unit *unit = parcel->owner;
        GHashTable *elsewhere = subject_of(run, unit->suite)->elsewhere;
        plan += hash_text(parcel->name, hash_text(parcel->suite, parcel->shard));
        for (size_t k = 0; parcel->shard + 1 != shard.index && k < unit->tests->len; k++)
            g_hash_table_add(elsewhere, unit->tests->pdata[k]);
    }
    share.plan = hash_spelled(plan);
    run_emit(run, &(Event){EVENT_SHARE_PLANNED, .share_planned = share});
    for (size_t i = 0; shard.index > 1 && i < run->subjects->len; i++) {
        Subject *subject = run->subjects->pdata[i];
        if (subject->catalog->framework->reports_explicit)
            g_ptr_array_set_size(subject->passed_over, 0);
    }
    mention_local_limits(run);
}
