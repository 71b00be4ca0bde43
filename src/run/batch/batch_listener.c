#include "run/batch/batch_listener.h"

#include "base/collections.h"
#include "drivers/frameworks/framework.h"
#include "run/plan/discovery_cache.h"
#include "run/plan/needs.h"
#include "run/result/events.h"
#include "run/slot/result_details.h"

static Slot *slot_of(void *owner)
{
    return ((BatchOwner *)owner)->slot;
}

static GPtrArray *divide(const GPtrArray *tests, void *owner)
{
    const Slot *slot = slot_of(owner);
    const PlannedSuite *planned = slot->work.planned;
    if (!needs_single_out_tests(slot->pool->plan, planned, slot->work.needs.services))
        return requests_for(planned->catalog, tests);
    g_autoptr(GPtrArray) groups = needs_divide(slot->pool->plan, slot->work.needs.services, tests);
    GPtrArray *requests = g_ptr_array_new_with_free_func((GDestroyNotify)request_free);
    for (EACH(const GPtrArray, group, groups))
        g_ptr_array_extend_and_steal(requests, requests_for(planned->catalog, group));
    return requests;
}

/* Their other rows run again, and count once, as dependencies do. */
static GPtrArray *gather(const GPtrArray *rows, void *owner)
{
    const Catalog *catalog = slot_of(owner)->work.planned->catalog;
    GPtrArray *requests = requests_for(catalog, rows);
    for (EACH(Request, request, requests)) {
        for (EACH(const Test, row, request->tests))
            g_hash_table_add(request->whole_methods, test_method_key(row));
        if (catalog->needs_method_ids)
            request->mode = HOST_MODE_METHODS;
    }
    return requests;
}

static int64_t time_limit(const Test *test, void *owner)
{
    const Slot *slot = slot_of(owner);
    return config_timeout_of(slot->info->config, test,
                             planned_gates(slot->work.planned)->hang_limit_usec);
}

static void on_started(const char *name, void *owner)
{
    const Slot *slot = slot_of(owner);
    recorder_emit(slot->recorder,
                  &(Event){EVENT_TEST_STARTED, .lane = slot->number,
                           .test_started = {slot->work.planned->suite->label, name}});
}

static void on_finished(const HostResult *result, const Unit *unit, void *owner)
{
    Slot *slot = slot_of(owner);
    const PlannedSuite *planned = slot->work.planned;
    const Test *test = result->test;
    if (planned->is_quick && !g_hash_table_contains(planned->unit_of, test) &&
        planned_find(planned, test->class_name, test->method, test->name) == NULL)
        discovery_cache_remove(slot->pool->plan, planned);
    slot_emit_result(slot, result, unit);
}

static void on_left_out(const Test *test, Outcome outcome, const char *reason, void *owner)
{
    const Slot *slot = slot_of(owner);
    emit_outcome(slot->recorder, slot->number, test, plan_unit_of(slot->pool->plan, test), outcome,
                 reason);
}

static void on_waived(const Test *test, void *data)
{
    const BatchOwner *owner = data;
    if (owner->checklist != NULL)
        checklist_tick(owner->checklist, test);
}

static void on_failed(const SuiteError *error, void *owner)
{
    slot_emit_error(slot_of(owner), slot_of(owner)->work.planned->suite, error);
}

static void on_notice(NoticeLevel level, const char *code, const char *text, void *owner)
{
    recorder_notice(slot_of(owner)->recorder, level, code, "%s", text);
}

BatchSpec batch_spec_for(BatchOwner *owner, PlannedSuite *planned, SuiteProgress *progress)
{
    static const BatchListener listener = {divide,      time_limit,  on_started,
                                           on_finished, on_left_out, on_waived,
                                           on_failed,   on_notice,   gather};
    const Catalog *catalog = planned->catalog;
    return (BatchSpec){.lane = owner->slot->number,
                       .by_id = catalog->by_id,
                       .by_class = catalog->by_class,
                       .unit_of = planned->unit_of,
                       .other_shards = planned->other_shards,
                       .is_quick = planned->is_quick,
                       .may_drop_tests = catalog->rules->may_drop_tests,
                       .singles_out_rows = needs_single_out_tests(owner->slot->pool->plan, planned,
                                                                  owner->slot->work.needs.services),
                       .abandons_explicit = catalog->framework->abandons_explicit,
                       .starts_before_fixtures = catalog->framework->starts_before_fixtures,
                       .progress = progress,
                       .overheads = &planned->overheads,
                       .listener = &listener,
                       .data = owner};
}
