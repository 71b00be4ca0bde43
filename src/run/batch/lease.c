#include "run/batch/lease.h"

#include "base/collections.h"
#include "base/loop.h"
#include "base/text.h"
#include "drivers/stacks.h"
#include "run/batch/batch_listener.h"
#include "run/batch/discovery.h"
#include "run/core/batch.h"
#include "run/core/unit_trail.h"
#include "run/plan/discovery_cache.h"
#include "run/plan/outside.h"
#include "run/slot/hosts.h"
#include "run/slot/lanes.h"
#include "run/slot/result_details.h"
#include "run/slot/services.h"

struct Lease {
    Slot *slot;
    PlannedSuite *planned;
    Assignment work;
    BatchOwner owner;
    Batch *batch;
    Discovery *discovery; /* of a quick suite */
    Host *host;           /* while it has a request */
    Stacks *stacks;       /* being taken of that host */
    char *stacks_text;    /* once they are; may be NULL */
    bool has_last_stacks; /* those are for a run that is being stopped */
    int64_t began_at;
    int64_t awaits_since, service_usec; /* its waits for services; the first is 0 outside one */
    UnitTrail trail;
    int64_t sent_at;
    int64_t ran_at; /* when a test last ended that was not skipped, by the real clock */
    const Unit *misled;
    char *refusal;
};

static int64_t now_of(const Lease *lease)
{
    return run_now(lease->slot->info);
}

Lease *lease_new(Slot *slot, Assignment work, int64_t resident_bytes)
{
    PlannedSuite *planned = plan_suite_of(slot->pool->plan, ((Unit *)work.units->pdata[0])->suite);
    const Unit *first = work.units->pdata[0];
    if (work.is_whole) {
        g_ptr_array_unref(work.units);
        work.units = g_ptr_array_ref(planned->units);
    }
    slot_begin_work(slot, (SlotWork){planned, first->name, first->needs, work.options});
    if (work.is_restart) {
        hosts_need_new_lane(slot);
        write_back_drop(slot->pool->write_back, slot->pool->plan, planned);
    }
    details_forget_refusals(slot);
    Lease *lease = NEW(Lease, slot, planned, work, {slot, work.checklist},
                       .began_at = run_now(slot->info), .trail = trail_make(g_get_real_time()));
    BatchSpec spec = batch_spec_for(&lease->owner, planned, work.progress);
    lease->batch = batch_new(&spec, work.units, resident_bytes);

    g_autofree const char **names = g_new0(const char *, work.units->len + 1);
    int threads = work.options.threads != 0 ? work.options.threads : planned->catalog->threads;
    BatchStarted started = {planned->suite->label, names, 0, MAX(threads, 0), planned->is_quick};
    for (size_t i = 0; i < work.units->len; i++) {
        names[i] = ((Unit *)work.units->pdata[i])->name;
        started.tests += ((Unit *)work.units->pdata[i])->tests->len;
    }
    recorder_emit(slot->recorder,
                  &(Event){EVENT_BATCH_STARTED, .lane = slot->number, .batch_started = started});
    return lease;
}

static void on_started(const Test *test, const char *display_name, void *data)
{
    Lease *lease = data;
    const Unit *unit = g_hash_table_lookup(lease->planned->unit_of, test);
    if (unit != NULL)
        slot_note_unit(lease->slot, unit);
    /* Each test of a command has a process of its own. */
    if (lease->planned->suite->protocol == PROTOCOL_COMMAND)
        hosts_note_request(lease->slot, &(GPtrArray){(void **)&test, 1});
    batch_on_started(lease->batch, test, display_name, now_of(lease));
}

/* Whether the host read the lane's processes or ports between the last test that ran and this. */
static bool skipped_after_listing(const Lease *lease, const HostResult *result, int64_t ended_at)
{
    const Claimant *claimant =
        lease->work.claims != NULL ? claims_claimant_in(lease->work.claims, lease->slot) : NULL;
    return claimant != NULL && !result->test->is_explicit && !result->test->is_ignored &&
           claimant_has_listed(claimant, MAX(lease->ran_at, lease->trail.began_at), ended_at);
}

static void on_finished(const HostResult *result, void *data)
{
    Lease *lease = data;
    const Unit *unit = g_hash_table_lookup(lease->planned->unit_of, result->test);
    int64_t now = g_get_real_time(), ended_at = result->ended_at != 0 ? result->ended_at : now;
    if (result->outcome != OUTCOME_SKIPPED) {
        lease->ran_at = ended_at;
    } else if (unit != NULL && skipped_after_listing(lease, result, ended_at)) {
        g_autofree char *refusal =
            outside_refusal(lease->slot->info, lease->slot->work.needs.network,
                            "It skipped itself after reading the list of processes or ports");
        if (refusal == NULL) {
            lease->misled = lease->misled != NULL ? lease->misled : unit;
            loop_wake();
            return;
        }
        lease_refuse(lease, refusal);
    }
    trail_add_result(&lease->trail, unit, now);
    HostResult own = *result;
    g_autofree char *refusal = g_steal_pointer(&lease->refusal);
    g_autofree char *message =
        refusal != NULL ? g_strjoin("\n\n", refusal, result->message, NULL) : NULL;
    if (message != NULL) {
        own.outcome = OUTCOME_FAILED;
        own.message = message;
    }
    batch_on_result(lease->batch, &own, now_of(lease));
}

static void on_logged(const char *text, bool is_error, void *lease)
{
    batch_on_log(((Lease *)lease)->batch, text, is_error);
}

/* These three return whether the batch may have moved on. */
static bool discover(Lease *lease)
{
    if (lease->discovery == NULL) {
        discovery_cache_remove(lease->slot->pool->plan, lease->planned);
        lease->discovery = discovery_new(lease->slot, lease->planned);
    }
    if (!discovery_advance(lease->discovery))
        return false;
    g_clear_pointer(&lease->discovery, discovery_free);
    batch_on_discovered(lease->batch);
    return true;
}

static ServicesState await_services(Lease *lease, HostMode mode)
{
    Slot *slot = lease->slot;
    int64_t now = now_of(lease);
    g_auto(ServiceFault) fault = {0};
    ServicesState state = services_advance(slot, &fault);
    if (lease->awaits_since != 0)
        lease->service_usec += now - lease->awaits_since;
    lease->awaits_since = state == SERVICES_PENDING && slot->work.needs.services != 0 ? now : 0;
    /* The host starts meanwhile; it touches no service before its request. */
    if (state == SERVICES_PENDING &&
        (slot->current.host == NULL || host_state(slot->current.host) > HOST_IDLE))
        hosts_prepare(slot, lease->planned, mode);
    SuiteError error = service_fault_error(&fault);
    if (state == SERVICES_FAILED || state == SERVICES_ENDED)
        batch_on_service_failed(lease->batch, &error, state == SERVICES_ENDED);
    return state;
}

/* 0 where the batch keeps to no order. */
static int64_t position_of(const Lease *lease, const Test *test)
{
    const Unit *unit = g_hash_table_lookup(lease->planned->unit_of, test);
    return ((Unit *)lease->work.units->pdata[0])->position > 0 ? unit->position : 0;
}

static bool send_request(Lease *lease)
{
    static const HostListener listener = {on_started, on_finished, on_logged};
    Slot *slot = lease->slot;
    const Request *request = batch_request(lease->batch);
    /* What a host's tests have left behind may meet only those that come next in the order. */
    int64_t position = position_of(lease, request->tests->pdata[0]),
            step = position - slot->position;
    bool needs_own = slot->work.options.is_apart && lease->sent_at == 0;
    if ((needs_own || (position > 0 && step != 0 && step != 1)) && slot->current.requests > 0 &&
        slot->info->settings->hosts != HOSTS_REUSE)
        host_stop(slot->current.host);
    ServicesState state = await_services(lease, request->mode);
    if (state != SERVICES_READY)
        return state != SERVICES_PENDING;
    g_autoptr(GError) error = NULL;
    lease->host = hosts_acquire(slot, lease->planned, request->mode, false, &error);
    if (error != NULL)
        batch_on_host_failed(lease->batch, error->message);
    if (lease->host == NULL)
        return error != NULL;
    bool gathers = request->is_everything ||
                   (lease->work.has_quick_tests && !batch_is_disturbed(lease->batch));
    batch_on_sent(lease->batch, slot->current.requests > 0 ? -1 : slot->current.start_usec,
                  host_message_delay_usec(lease->host), gathers, now_of(lease));
    lease->sent_at = now_of(lease);
    services_note_request(slot);
    trail_begin_request(&lease->trail, g_get_real_time());
    hosts_count_request(slot, position_of(lease, request->tests->pdata[request->tests->len - 1]));
    if (lease->planned->suite->protocol != PROTOCOL_COMMAND)
        hosts_note_request(slot, request->tests);
    host_run(lease->host, request, gathers, &listener, lease);
    return false;
}

static void leave_host(Lease *lease)
{
    lease->host = NULL;
    g_clear_pointer(&lease->stacks_text, g_free);
    details_forget_screen(lease->slot);
}

static void take_stacks(Lease *lease)
{
    if (lease->stacks != NULL)
        lease->stacks_text = stacks_finish(g_steal_pointer(&lease->stacks));
}

static void lose_host(Lease *lease)
{
    Host *host = lease->host;
    host_detach(host);
    hosts_take_over_loss(lease->slot);
    take_stacks(lease);
    g_autofree char *death = host_describe_death(host), *output = host_output(host);
    HostLoss lost = {death, output, lease->stacks_text,
                     host_died_at(host) - lease->slot->info->started};
    batch_on_host_lost(lease->batch, &lost, now_of(lease));
    leave_host(lease);
}

/* A suite that gets a new host for each request starts the next while this one works. */
static void prepare_next_host(const Lease *lease, bool has_more)
{
    Slot *slot = lease->slot;
    const Request *later = batch_later_request(lease->batch);
    bool ends_soon = slot->work.needs.singly ||
                     ((planned_needs_fresh_hosts(lease->planned, slot->info->settings) ||
                       slot->work.options.is_apart) &&
                      batch_has_result(lease->batch));
    if (ends_soon && (later != NULL || has_more))
        hosts_prepare(slot, lease->planned,
                      (later != NULL ? later : batch_request(lease->batch))->mode);
}

static bool watch_host(Lease *lease, bool is_hung, bool has_more)
{
    Host *host = lease->host;
    int64_t now = now_of(lease);
    if (lease->work.progress->stop_reason != NULL) {
        lease_abandon(lease, lease->work.progress->stop_reason);
        host_stop(host);
    } else if (!is_hung && host_has_answered(host)) {
        host_detach(host);
        batch_on_answered(lease->batch, now);
        hosts_release(lease->slot);
        leave_host(lease);
    } else if (host_state(host) == HOST_EXITED) {
        lose_host(lease);
    } else if (lease->stacks != NULL && stacks_are_ready(lease->stacks)) {
        take_stacks(lease);
        host_terminate(host);
    } else if (is_hung || host_state(host) != HOST_BUSY || host_died_at(host) != 0) {
        return false;
    } else if (batch_is_overdue(lease->batch, now)) {
        host_detach(host);
        batch_on_hang(lease->batch, now);
        details_hold_screen(lease->slot);
        lease->stacks = stacks_request(lease->slot->lane, host);
    } else {
        details_watch_screen(lease->slot);
        prepare_next_host(lease, has_more);
    }
    return lease->host == NULL;
}

static void survive_service(Lease *lease, const ServiceFault *fault)
{
    bool is_needed = (lease->slot->work.needs.services & needs_bit(fault->index)) != 0;
    bool ends_host = is_needed && lease->host != NULL && batch_next(lease->batch) == BATCH_RUNNING;
    if (ends_host)
        host_detach(lease->host);
    SuiteError error = service_fault_error(fault);
    batch_on_service_died(lease->batch, &error, is_needed, now_of(lease));
    if (!ends_host)
        return;
    hosts_take_over_loss(lease->slot);
    host_terminate(lease->host);
    leave_host(lease);
}

bool lease_advance(Lease *lease, bool has_more)
{
    for (bool has_moved = true;
         has_moved && lease->misled == NULL && lease->slot->recorder->stop->cause == STOP_NONE;) {
        g_auto(ServiceFault) fault = {0};
        if (services_take_death(lease->slot, &fault)) {
            survive_service(lease, &fault);
            continue;
        }
        BatchState state = batch_next(lease->batch);
        if (state == BATCH_OVER) {
            g_clear_pointer(&lease->discovery, discovery_free);
            return services_release(lease->slot);
        }
        has_moved = state == BATCH_NEEDS_DISCOVERY ? discover(lease)
                    : state == BATCH_NEEDS_HOST    ? send_request(lease)
                                                : watch_host(lease, state == BATCH_HUNG, has_more);
    }
    return false;
}

bool lease_add_usage(Lease *lease, Usage used)
{
    batch_add_usage(lease->batch, used.cpu_usec, used.resident_bytes);
    int earlier_requests = lease->slot->current.requests - (lease->host != NULL);
    return !batch_is_testing(lease->batch) && (lease->awaits_since != 0 || earlier_requests < 1);
}

int64_t lease_busy_usec(const Lease *lease)
{
    return lease->host != NULL && host_state(lease->host) == HOST_BUSY
               ? batch_busy_usec(lease->batch, now_of(lease))
               : 0;
}

void lease_ask_for_stacks(Lease *lease)
{
    lease->stacks = stacks_request_briefly(lease->slot->lane, lease->host);
    lease->has_last_stacks = true;
}

bool lease_awaits_stacks(const Lease *lease)
{
    return lease->has_last_stacks && !stacks_are_ready(lease->stacks);
}

/* Tests that a limit on failures cuts short are of no interest. */
static void interrupt(Lease *lease, const char *reason)
{
    take_stacks(lease);
    lease->has_last_stacks = false;
    Stop cause = lease->slot->recorder->stop->cause;
    if (batch_next(lease->batch) == BATCH_RUNNING && !host_has_answered(lease->host) &&
        (cause == STOP_CANCELLED || cause == STOP_DEADLINE))
        batch_interrupt(lease->batch, reason, lease->stacks_text, now_of(lease));
}

void lease_abandon(Lease *lease, const char *reason)
{
    Host *host = lease->host;
    g_clear_pointer(&lease->discovery, discovery_free);
    if (host != NULL) {
        host_detach(host);
        hosts_take_over_loss(lease->slot);
        if (batch_next(lease->batch) == BATCH_HUNG ||
            (host_state(host) == HOST_EXITED && !host_has_answered(host)))
            lose_host(lease);
        else
            interrupt(lease, reason);
    }
    batch_stop(lease->batch, reason, host != NULL && host_has_answered(host));
    leave_host(lease);
}

HostProgress lease_progress(const Lease *lease)
{
    const Host *host = lease->slot->current.host;
    bool starts_early = lease->planned->catalog->framework->starts_before_fixtures;
    g_autoptr(GHashTable) open = batch_open_units(lease->batch);
    return (HostProgress){lease->host != NULL,
                          lease->host != NULL ? now_of(lease) - lease->sent_at : 0,
                          host != NULL ? host_message_delay_usec(host) : 0,
                          batch_open_tests(lease->batch),
                          g_hash_table_size(open),
                          batch_has_result(lease->batch),
                          starts_early ? batch_has_result(lease->batch)
                                       : batch_is_testing(lease->batch),
                          starts_early,
                          lease->planned->catalog->coverage != NULL &&
                              lease->slot->current.requests > (lease->host != NULL)};
}

const GPtrArray *lease_units(const Lease *lease)
{
    return lease->work.units;
}

void lease_pause(Lease *lease, int64_t usec)
{
    batch_pause(lease->batch, usec);
}

GPtrArray *lease_units_at_work(const Lease *lease)
{
    g_autoptr(GHashTable) open = batch_open_units(lease->batch);
    g_autoptr(GHashTable) running = batch_running_units(lease->batch);
    return trail_at_work(&lease->trail, lease->work.units, open, running);
}

const Unit *lease_misled_unit(const Lease *lease)
{
    return lease->misled;
}

void lease_refuse(Lease *lease, const char *reason)
{
    text_set(&lease->refusal, reason);
}

GPtrArray *lease_withdraw(Lease *lease, const GPtrArray *again)
{
    g_clear_pointer(&lease->discovery, discovery_free);
    if (lease->host != NULL)
        host_detach(lease->host);
    g_autoptr(GHashTable) open = batch_open_units(lease->batch);
    for (EACH(Unit, unit, again))
        g_hash_table_add(open, unit);
    /* A teardown, and a coverage tool, report on a request's tests only at its end. */
    const Catalog *catalog = lease->planned->catalog;
    if (catalog->rules->has_assembly_fixture || catalog->coverage != NULL)
        trail_add_request(&lease->trail, open);
    batch_withdraw(lease->batch);
    take_stacks(lease);
    leave_host(lease);
    slot_discard_lane(lease->slot, trail_began_at(&lease->trail, open));

    GPtrArray *returned = g_ptr_array_new(), *finished = g_ptr_array_new();
    for (EACH(Unit, unit, lease->work.units))
        g_ptr_array_add(
            g_hash_table_contains(open, unit) || lease->work.is_whole ? returned : finished, unit);
    g_ptr_array_unref(lease->work.units);
    lease->work.units = finished;
    return returned;
}

BatchOutcome lease_outcome(const Lease *lease)
{
    const Suite *suite = lease->planned->suite;
    BatchOutcome outcome = {lease->work.units, {suite->label},  UNKNOWN_USEC,
                            UNKNOWN_USEC,      lease->began_at, lease->service_usec};
    BatchTiming *timing = batch_timing(lease->batch);
    if (timing == NULL)
        return outcome;
    outcome.test_usec = timing_read(timing, &outcome.times);
    /* Commands have no fixtures, so only those that were sampled have anything to add. */
    if (suite->protocol == PROTOCOL_COMMAND)
        timing_keep_sampled(timing, &outcome.times);
    int64_t cost = planned_needs_fresh_hosts(lease->planned, lease->slot->info->settings)
                       ? outcome.times.host_start_usec
                       : outcome.times.request_usec;
    outcome.request_usec = cost > 0 ? cost : UNKNOWN_USEC;
    return outcome;
}

void lease_free(Lease *lease)
{
    slot_end_work(lease->slot);
    batch_free(lease->batch);
    g_ptr_array_unref(lease->work.units);
    trail_clear(&lease->trail);
    g_free(lease->refusal);
    g_free(lease);
}
