#include "run/monitor/budget.h"

#include "base/collections.h"
#include "base/text.h"
#include "lane/limits.h"
#include "run/slot/hosts.h"
#include "run/slot/services.h"

#define USUAL_SHARE_PERCENT 80
/* A host is replaced when this many batches in a row have added to it, and this much in all. */
#define MOST_RISES 3
#define LEAK_BYTES (INT64_C(512) << 20)

void budget_begin_round(BudgetMonitor *budget)
{
    const Plan *plan = budget->usage->pool->plan;
    const Settings *settings = plan->info->settings;
    if (budget->memory_bytes == 0)
        budget->memory_bytes = settings->memory_bytes > 0 || settings->jobs != JOBS_AUTO
                                   ? MAX(settings->memory_bytes, 0)
                                   : memory_usable() / 100 * USUAL_SHARE_PERCENT;
    budget->lanes = g_new0(LaneMemory, plan->width);
    budget->admission = admission_new((Budget){
        plan->width, plan->info->cores, plan->is_auto ? plan->width : 0, budget->memory_bytes});
    for (EACH(PlannedSuite, planned, plan->suites))
        admission_set_threads(budget->admission, planned->suite, planned->catalog->threads);
}

void budget_end_round(BudgetMonitor *budget)
{
    g_clear_pointer(&budget->admission, admission_free);
    g_clear_pointer(&budget->lanes, g_free);
}

void budget_describe(const BudgetMonitor *budget, TestsSelected *selection)
{
    const Plan *plan = budget->usage->pool->plan;
    int fewest = MAX_JOBS, most = 0;
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        fewest = planned->units->len > 0 ? MIN(fewest, planned->catalog->threads) : fewest;
        most = planned->units->len > 0 ? MAX(most, planned->catalog->threads) : most;
    }
    selection->is_auto = plan->is_auto;
    if (plan->is_auto)
        selection->lanes = MIN(selection->lanes, MAX(plan->width / MAX(fewest, 1), 1));
    selection->threads = plan->is_auto ? MAX(MIN(plan->width, selection->lanes * most), most)
                                       : selection->lanes * most;
    selection->memory_bytes = budget->memory_bytes;
}

void budget_review(BudgetMonitor *budget, const PlannedSuite *planned)
{
    for (size_t i = 0; budget->memory_bytes > 0 && i < planned_scheduled(planned)->len; i++) {
        Unit *unit = planned_scheduled(planned)->pdata[i];
        if (unit->demand.peak_bytes <= budget->memory_bytes)
            continue;
        unit->alone = true;
        g_autofree char *peak = text_size(unit->demand.peak_bytes),
                        *limit = text_size(budget->memory_bytes);
        if (budget->oversized_units++ == 0)
            recorder_warn(
                budget->usage->pool->plan->recorder, "over-budget",
                "%s has taken %s, more than the budget of %s (--memory). Such units run alone.",
                unit->name, peak, limit);
    }
}

static bool may_replace_host(const Slot *slot)
{
    return slot->current.is_used && !slot->work.options.keeps_host &&
           slot->info->settings->hosts != HOSTS_REUSE;
}

void budget_weigh_host(BudgetMonitor *budget, const Slot *slot)
{
    if (slot->current.requests == 0 || !may_replace_host(slot))
        return;
    LaneMemory *own = &budget->lanes[slot->number - 1];
    int64_t bytes = usage_resident_bytes(budget->usage, slot);
    bool is_first = own->host != slot->hosts || own->first_bytes == 0;
    *own = (LaneMemory){slot->hosts, is_first ? bytes : own->first_bytes, bytes,
                        !is_first && bytes > own->last_bytes ? own->rises + 1 : 0};
    if (own->rises < MOST_RISES || bytes - own->first_bytes < LEAK_BYTES ||
        slot->work.planned->suite->protocol == PROTOCOL_COMMAND)
        return;
    g_autofree char *size = text_size(bytes);
    recorder_inform(slot->recorder, "host-replaced",
                    "lane %d has grown with each batch, to %s, so it gets a new host", slot->number,
                    size);
    own->is_releasing = true;
}

void budget_reclaim(BudgetMonitor *budget, Slot *slot)
{
    if (budget->admission == NULL || slot->number > slot->pool->plan->width)
        return;
    LaneMemory *own = &budget->lanes[slot->number - 1];
    own->is_releasing |=
        may_replace_host(slot) && admission_wants_back(budget->admission, slot->number - 1);
    if (!own->is_releasing)
        return;
    hosts_retire(slot, false);
    if (slot->current.host != NULL || !services_close(slot, false))
        return;
    own->is_releasing = false;
    usage_monitor_forget(budget->usage, slot);
    admission_observe(budget->admission, slot->number - 1, (LaneLoad){0}, 0);
}
