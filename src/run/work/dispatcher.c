#include "run/work/dispatcher.h"

#include "base/collections.h"
#include "base/interrupt.h"
#include "base/loop.h"
#include "run/slot/hosts.h"
#include "run/slot/result_details.h"
#include "run/slot/services.h"

#define MAX_LAST_STACKS 4
#define STUCK_USEC G_TIME_SPAN_SECOND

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

static void advance_claims(const Dispatcher *dispatcher)
{
    ClaimMonitor *claims = &dispatcher->monitors->claims;
    if (claims->held->len == 0)
        return;
    int64_t usec = claims_advance(claims);
    g_autoptr(GHashTable) paused = g_hash_table_new(NULL, NULL);
    for (EACH(const HeldClaim, held, claims->held)) {
        const Slot *slot = held->claimant->slot;
        if (dispatcher->leases != NULL && dispatcher_lease(dispatcher, slot) != NULL &&
            claims_claimant_in(claims, slot) == held->claimant &&
            g_hash_table_add(paused, (Slot *)slot))
            lease_pause(dispatcher_lease(dispatcher, slot), usec);
    }
}

static bool on_step(void *data)
{
    const Loop *loop = data;
    const StopState *stop = loop->dispatcher->recorder->stop;
    Stop before = stop->cause;
    advance_claims(loop->dispatcher);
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

static void finish_batch(const Dispatcher *dispatcher, Slot *slot, const Lease *lease)
{
    BatchOutcome outcome = lease_outcome(lease);
    dispatcher->source->finish(dispatcher->self, slot, &outcome);
    g_hash_table_remove(dispatcher->leases, slot);
}

GPtrArray *dispatcher_withdraw(const Dispatcher *dispatcher, Slot *slot, const GPtrArray *again)
{
    Lease *lease = dispatcher_lease(dispatcher, slot);
    GPtrArray *returned = lease_withdraw(lease, again);
    finish_batch(dispatcher, slot, lease);
    usage_monitor_forget(&dispatcher->monitors->usage, slot);
    return returned;
}

static void abandon_all(const Dispatcher *dispatcher)
{
    /* A result may give the run a graver reason meanwhile. */
    g_autofree char *reason = g_strdup(dispatcher->recorder->stop->reason);
    for (EACH(Slot, slot, dispatcher->pool->slots)) {
        Lease *lease = dispatcher_lease(dispatcher, slot);
        if (lease != NULL) {
            lease_abandon(lease, reason);
            finish_batch(dispatcher, slot, lease);
        }
        hosts_retire(slot, true);
        services_close(slot, true);
    }
    if (dispatcher->source->drain != NULL)
        dispatcher->source->drain(dispatcher->self);
}

static int busiest_first(const void *left, const void *right)
{
    int64_t a = lease_busy_usec(left), b = lease_busy_usec(right);
    return (a < b) - (a > b);
}

/* A user who stops a run wants to know what it was stuck in. */
static bool awaits_last_stacks(Dispatcher *dispatcher)
{
    Stop cause = dispatcher->recorder->stop->cause;
    g_autoptr(GList) leases =
        g_list_sort(g_hash_table_get_values(dispatcher->leases), busiest_first);
    bool asks = !dispatcher->has_asked_for_stacks && !interrupt_is_quiet() &&
                (cause == STOP_CANCELLED || cause == STOP_DEADLINE),
         awaits = false;
    dispatcher->has_asked_for_stacks = true;
    int place = 0;
    for (const GList *link = leases; link != NULL; link = link->next) {
        if (asks && place++ < MAX_LAST_STACKS && lease_busy_usec(link->data) >= STUCK_USEC)
            lease_ask_for_stacks(link->data);
        awaits |= lease_awaits_stacks(link->data);
    }
    return awaits;
}

static void advance_slot(const Dispatcher *dispatcher, Slot *slot)
{
    Lease *lease = dispatcher_lease(dispatcher, slot);
    if (lease != NULL) {
        bool has_more = dispatcher->source->has_more(dispatcher->self, slot->work.planned->suite);
        if (!lease_advance(lease, has_more))
            return;
        finish_batch(dispatcher, slot, lease);
    }
    hosts_reap(slot);
    budget_reclaim(&dispatcher->monitors->budget, slot);
    /* It died under no test, which fails the run all the same, unless the lane is an unused one. */
    g_auto(ServiceFault) fault = {0};
    if (services_take_death(slot, &fault) && slot->work.planned != NULL) {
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
    Dispatcher *dispatcher = data;
    const WorkSource *source = dispatcher->source;
    if (source->poll != NULL)
        source->poll(dispatcher->self);
    if (recorder_must_stop(dispatcher->recorder)) {
        if (awaits_last_stacks(dispatcher))
            return false;
        abandon_all(dispatcher);
    }
    for (EACH(Slot, slot, dispatcher->pool->slots))
        advance_slot(dispatcher, slot);
    /* An owner that another host waits for ends here, and a spare has taken over. */
    advance_claims(dispatcher);
    if (dispatcher->recorder->stop->cause == STOP_NONE)
        source->offer(dispatcher->self);
    return source->is_over(dispatcher->self,
                           !source->has_more(dispatcher->self, NULL) && wind_down(dispatcher));
}

void dispatcher_run(Dispatcher *dispatcher, const WorkSource *source, void *self)
{
    dispatcher->leases = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lease_free);
    dispatcher->source = source;
    dispatcher->self = self;
    dispatcher_loop(dispatcher, take_turn, dispatcher);
    g_clear_pointer(&dispatcher->leases, g_hash_table_unref);
}
