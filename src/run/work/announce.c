#include "run/work/announce.h"

#include "base/collections.h"
#include "drivers/frameworks/framework.h"
#include "run/plan/needs.h"
#include "run/result/events.h"

static void emit_settled(const Plan *plan, const PlannedSuite *planned)
{
    if (planned->catalog->rules->whole_source != NULL && planned->units->len > 0)
        recorder_inform(plan->recorder, "suite-whole", "%s runs in one request, as %s needs",
                        planned->suite->label, planned->catalog->rules->whole_source);
    if (planned->discovery_errors->len > 0)
        emit_error(plan->recorder, planned->suite,
                   &(SuiteError){"discovery", planned->discovery_errors->str});
    for (EACH(const Unit, unit, planned->unaffected))
        emit_unaffected(plan->recorder, unit);
    if (!planned->catalog->framework->reports_explicit)
        return;
    for (size_t i = 0; i < planned->explicit_skips->len; i++)
        emit_outcome(plan->recorder, 0, planned->explicit_skips->pdata[i], NULL, OUTCOME_SKIPPED,
                     "Explicit: it runs only on request.");
}

static TestsSelected count_selection(const Plan *plan)
{
    TestsSelected selection = {.isolated = plan->isolation.kind == LANE_NAMESPACES,
                               .ports_mapped = plan->isolation.kind == LANE_MAPPED_PORTS};
    int64_t displays = 0, joined = 0;
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        size_t explicit = planned->explicit_skips->len;
        bool reported = planned->catalog->framework->reports_explicit;
        selection.discovered += planned->catalog->tests->len - (reported ? 0 : explicit);
        selection.selected += g_hash_table_size(planned->unit_of) + (reported ? explicit : 0);
        for (EACH(const Unit, unit, planned->unaffected))
            selection.left_out += unit->tests->len;
        selection.units += planned->units->len;
        joined += planned->units->len - planned_scheduled(planned)->len;
        for (EACH(Unit, unit, planned->units))
            displays += (unit->needs.resources & needs_bit(RESOURCE_DISPLAYS)) != 0;
    }
    selection.selected += selection.left_out;
    int64_t most = selection.units - joined - displays +
                   MIN(displays, needs_limit(plan->info, RESOURCE_DISPLAYS));
    selection.lanes = plan->info->request->replay != NULL ? 1 : MIN(plan->width, most);
    return selection;
}

void announce_round(const Plan *plan, const BudgetMonitor *budget, const Scheduler *scheduler)
{
    TestsSelected selection = count_selection(plan);
    budget_describe(budget, &selection);
    selection.expected_usec = MAX(scheduler_time_left(scheduler, run_now(plan->info)), 0);
    recorder_emit(plan->recorder, &(Event){EVENT_TESTS_SELECTED, .tests_selected = selection});
    for (EACH(PlannedSuite, planned, plan->suites))
        emit_settled(plan, planned);
}
