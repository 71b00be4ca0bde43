#include "run/work/dispatcher.h"

#include "base/collections.h"
#include "base/loop.h"
#include "run/slot/hosts.h"
#include "run/slot/result_details.h"
#include "run/slot/services.h"

typedef struct {
    Dispatcher *dispatcher;
    bool (*step)(void *data);
    void *data;
} Loop;

static bool take_usage(const Slot *slot, Usage used, void *dispatcher)
{
    return slot->is_busy &&
           lease_add_usage(g_hash_table_lookup(((Dispatcher *)dispatcher)->leases, slot), used);
}

static void on_tick(void *loop)
{
    Dispatcher *dispatcher = ((Loop *)loop)->dispatcher;
    Monitors *monitors = dispatcher->monitors;
    console_tick(dispatcher->recorder->console, run_now(dispatcher->plan->info));
    binaries_tick(&monitors->binaries);
    if (monitors->budget.admission != NULL)
        usage_monitor_tick(&monitors->usage, monitors->budget.admission,
                           monitors->budget.memory_bytes > 0, take_usage, dispatcher);
}

static void on_wait(void *loop)
{
    recorder_flush(((Loop *)loop)->dispatcher->recorder);
}

static bool on_step(void *data)
{
    const Loop *loop = data;
    const StopState *stop = loop->dispatcher->recorder->stop;
    Stop before = stop->cause;
    bool is_over = loop->step(loop->data);
    if (stop->cause != before)
        loop_wake();
    return is_over;
}

void dispatcher_loop(Dispatcher *dispatcher, bool (*step)(void *data), void *data)
{
    loop_run(&(LoopHooks){on_step, on_tick, on_wait}, dispatcher->plan->info->cancel_fd,
             &(Loop){dispatcher, step, data});
}

void dispatcher_start(Dispatcher *dispatcher, Slot *slot, Assignment work)
{
    int64_t held = usage_resident_bytes(&dispatcher->monitors->usage, slot);
    g_hash_table_insert(dispatcher->leases, slot, lease_new(slot, work, held));
    loop_wake();
}

void dispatcher_cancel(Dispatcher *dispatcher, Slot *slot)
{
    if (!slot->is_busy)
        return;
    lease_abandon(g_hash_table_lookup(dispatcher->leases, slot), "its batch was cancelled");
    g_hash_table_remove(dispatcher->leases, slot);
}

typedef struct {
    Dispatcher *dispatcher;
    const WorkSource *source;
    void *self;
} Dispatch;

static void finish_batch(const Dispatch *dispatch, Slot *slot, const Lease *lease)
{
    BatchOutcome outcome = lease_outcome(lease);
    dispatch->source->finish(dispatch->self, slot, &outcome);
    g_hash_table_remove(dispatch->dispatcher->leases, slot);
}

static void abandon_all(const Dispatch *dispatch)
{
    const Dispatcher *dispatcher = dispatch->dispatcher;
    /* A result may give the run a graver reason meanwhile. */
    g_autofree char *reason = g_strdup(dispatcher->recorder->stop->reason);
    for (EACH(Slot, slot, dispatcher->pool->slots)) {
        Lease *lease = g_hash_table_lookup(dispatcher->leases, slot);
        if (lease != NULL) {
            lease_abandon(lease, reason);
            finish_batch(dispatch, slot, lease);
        }
        hosts_retire(slot, true);
        services_close(slot, true);
    }
    if (dispatch->source->drain != NULL)
        dispatch->source->drain(dispatch->self);
}

static void advance_slot(const Dispatch *dispatch, Slot *slot)
{
    Lease *lease = g_hash_table_lookup(dispatch->dispatcher->leases, slot);
    if (lease != NULL) {
        bool has_more = dispatch->source->has_more(dispatch->self, slot->work.planned->suite);
        if (!lease_advance(lease, has_more))
            return;
        finish_batch(dispatch, slot, lease);
    }
    hosts_reap(slot);
    budget_reclaim(&dispatch->dispatcher->monitors->budget, slot);
    /* It died under no test, which fails the run all the same. */
    g_auto(ServiceFault) fault = {0};
    if (services_take_death(slot, &fault)) {
        SuiteError error = service_fault_error(&fault);
        slot_emit_error(slot, slot->work.planned->suite, &error);
    }
}

/* Returns whether every host and service is gone. */
static bool wind_down(const Dispatcher *dispatcher)
{
    bool are_gone = true;
    for (EACH(Slot, slot, dispatcher->pool->slots)) {
        if (!slot->is_busy)
            hosts_retire(slot, false);
        are_gone &= !slot->is_busy && slot->current.host == NULL &&
                    services_close(slot, dispatcher->recorder->stop->cause != STOP_NONE);
    }
    return are_gone;
}

static bool take_turn(void *data)
{
    const Dispatch *dispatch = data;
    const Dispatcher *dispatcher = dispatch->dispatcher;
    const WorkSource *source = dispatch->source;
    if (source->poll != NULL)
        source->poll(dispatch->self);
    if (recorder_must_stop(dispatcher->recorder))
        abandon_all(dispatch);
    for (EACH(Slot, slot, dispatcher->pool->slots))
        advance_slot(dispatch, slot);
    if (dispatcher->recorder->stop->cause == STOP_NONE)
        source->offer(dispatch->self);
    return source->is_over(dispatch->self,
                           !source->has_more(dispatch->self, NULL) && wind_down(dispatcher));
}

void dispatcher_run(Dispatcher *dispatcher, const WorkSource *source, void *self)
{
    dispatcher->leases = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lease_free);
    dispatcher_loop(dispatcher, take_turn, &(Dispatch){dispatcher, source, self});
    g_clear_pointer(&dispatcher->leases, g_hash_table_unref);
}
