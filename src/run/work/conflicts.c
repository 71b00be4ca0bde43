#include "run/work/conflicts.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/loop.h"
#include "run/plan/outside.h"
#include "run/slot/output_copies.h"

#include <unistd.h>

static ClaimMonitor *claims_of(const Conflicts *conflicts)
{
    return &conflicts->dispatcher->monitors->claims;
}

Conflicts conflicts_make(const Dispatcher *dispatcher, Scheduler *scheduler, Repeats *repeats)
{
    Conflicts conflicts = {dispatcher, scheduler, repeats,
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)sharing_free)};
    /* Only a run that has all of a suite's units can make them one. */
    const RunInfo *info = dispatcher->plan->info;
    for (EACH(PlannedSuite, planned, dispatcher->plan->suites))
        g_hash_table_insert(conflicts.suites, planned->suite,
                            sharing_new(dispatcher->pool, claims_of(&conflicts), planned,
                                        info->mode != MODE_QUEUE && info->request->replay == NULL));
    return conflicts;
}

void conflicts_clear(Conflicts *conflicts)
{
    g_hash_table_unref(conflicts->suites);
}

/* The slot's lease, if that is for the suite. */
static Lease *lease_for(const Conflicts *conflicts, const Slot *slot, const SuiteSharing *sharing)
{
    return slot->work.planned == sharing->planned ? dispatcher_lease(conflicts->dispatcher, slot)
                                                  : NULL;
}

static bool has_changed_outside(const Conflicts *conflicts, const Slot *slot)
{
    const Claimant *claimant = claims_claimant_in(claims_of(conflicts), slot);
    return claimant != NULL && claimant->has_changed_outside;
}

static void withdraw(Conflicts *conflicts, SuiteSharing *sharing, Slot *slot,
                     const GPtrArray *again)
{
    const Dispatcher *dispatcher = conflicts->dispatcher;
    if (lease_progress(dispatcher_lease(dispatcher, slot)).would_lose_counts)
        coverage_monitor_lose(&dispatcher->monitors->coverage, slot, "its host was withdrawn");
    g_autoptr(GPtrArray) returned = dispatcher_withdraw(dispatcher, slot, again);
    repeats_expect(conflicts->repeats, returned);
    g_autoptr(GPtrArray) scheduled = sharing_to_schedule(sharing, returned);
    if (scheduled->len > 0)
        dispatcher->source->take_back(dispatcher->self, slot, scheduled);
    loop_wake();
}

static void move_outside(Conflicts *conflicts, SuiteSharing *sharing, Slot *slot,
                         const GPtrArray *units, const char *why)
{
    for (EACH(const Unit, unit, units)) {
        recorder_inform(slot->recorder, "unit-outside",
                        "%s %s, so it runs outside a lane, by itself", unit->name, why);
        sharing_move_outside(sharing, unit);
    }
    withdraw(conflicts, sharing, slot, units);
}

static size_t count_clean(const Conflicts *conflicts, const SuiteSharing *sharing)
{
    size_t clean = sharing->clean;
    for (EACH(const Slot, slot, conflicts->dispatcher->pool->slots)) {
        const Lease *lease = lease_for(conflicts, slot, sharing);
        clean += lease != NULL && lease_progress(lease).has_result &&
                 !has_changed_outside(conflicts, slot);
    }
    return clean;
}

/* Each unit that is tried in a host of its own costs that host's start, and cuts the owner's slice.
 */
static bool presume_if_all_share(Conflicts *conflicts, SuiteSharing *sharing, SharedUse *use)
{
    const PlannedSuite *planned = sharing->planned;
    if (sharing->is_presumed || planned->suite->protocol == PROTOCOL_COMMAND ||
        !presumes_all_share(planned->units->len, sharing->found, count_clean(conflicts, sharing)))
        return false;
    sharing->is_presumed = true;
    sharing_mark(sharing, planned->units);
    for (EACH(const Unit, unit, planned->units))
        g_hash_table_add(use->units, g_strdup(unit->name));
    scheduler_reconsider(conflicts->scheduler);
    for (EACH(Slot, slot, conflicts->dispatcher->pool->slots)) {
        const Lease *lease = lease_for(conflicts, slot, sharing);
        if (lease == NULL || has_changed_outside(conflicts, slot) ||
            needs_have_resource(slot->work.needs))
            continue;
        HostProgress progress = lease_progress(lease);
        if (!progress.is_past_set_up && !progress.would_lose_counts && progress.open_units > 0)
            withdraw(conflicts, sharing, slot, NULL);
    }
    return true;
}

/* A host that has changed something outside finishes its batch first, so that it cleans up. */
static void restart_whole(Conflicts *conflicts, SuiteSharing *sharing, const HeldClaim *held,
                          const char *who, bool is_proven)
{
    Slot *cause = held->claimant->slot;
    g_autofree char *name = shared_name_shown(shared_kind_of(held->kind), held->name);
    g_autofree char *shown = path_for_display(name);
    recorder_inform(cause->recorder, "suite-restarted",
                    "%s starts again in one request, as its %s uses %s",
                    sharing->planned->suite->label, who, shown);
    if (is_proven)
        sharing_note_use(sharing, held->kind, held->name, NULL, NULL)->is_whole = true;
    g_ptr_array_unref(scheduler_drain(conflicts->scheduler, sharing->planned->suite));
    sharing_join(sharing);
    sharing->is_restarted = true;
    sharing_mark(sharing, sharing->planned->units);
    g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    for (EACH(HeldClaim, other, claims_of(conflicts)->held)) {
        const Claimant *claimant = other->claimant;
        if (claimant->planned != sharing->planned ||
            (other != held && (other->questions & QUESTION_SET_UP) == 0))
            continue;
        g_hash_table_add(slots, claimant->slot);
        g_ptr_array_extend(folders, claimant->new_folders, (GCopyFunc)(void *)g_strdup, NULL);
    }
    for (EACH(Slot, slot, conflicts->dispatcher->pool->slots))
        if (lease_for(conflicts, slot, sharing) == NULL)
            g_hash_table_remove(slots, slot);
        else if (!has_changed_outside(conflicts, slot))
            g_hash_table_add(slots, slot);
    /* Their claims stay held, or the end of one host would let the next go on. */
    for (EACH(HeldClaim, other, claims_of(conflicts)->held))
        if (g_hash_table_contains(slots, other->claimant->slot))
            other->questions = QUESTION_SET_UP;
    TABLE_FOREACH_KEY(slots, slot)
        withdraw(conflicts, sharing, slot, sharing->planned->units);
    /* A set-up may take a folder that exists for its work being done. */
    for (size_t i = folders->len; i-- > 0;)
        rmdir(folders->pdata[i]);
}

/* Many set-ups make one folder for what their tests write. What they do next has to tell. */
static void let_folder_be_made(const Conflicts *conflicts, const HeldClaim *held)
{
    for (EACH(HeldClaim, other, claims_of(conflicts)->held))
        if (other->kind == CLAIM_NEW_FOLDER && other->claimant->planned == held->claimant->planned)
            other->questions = 0;
    loop_wake();
}

static OtherHosts other_hosts_of(const Conflicts *conflicts, const SuiteSharing *sharing,
                                 const HeldClaim *held)
{
    OtherHosts others = {.is_past_set_up = sharing->clean > 0,
                         .may_come =
                             scheduler_waiting(conflicts->scheduler, sharing->planned->suite) > 0};
    for (EACH(const Slot, slot, conflicts->dispatcher->pool->slots)) {
        const Lease *lease = lease_for(conflicts, slot, sharing);
        if (lease == NULL || slot == held->claimant->slot)
            continue;
        HostProgress progress = lease_progress(lease);
        others.is_starting = true;
        others.is_past_set_up |= progress.is_past_set_up;
        others.request_usec = MAX(others.request_usec, progress.request_usec);
    }
    for (EACH(const HeldClaim, other, claims_of(conflicts)->held)) {
        if (other->claimant->planned != sharing->planned ||
            (other->questions & QUESTION_SET_UP) == 0 ||
            other->claimant->slot == held->claimant->slot)
            continue;
        others.has_same_claim |= g_str_equal(other->name, held->name);
        others.has_other_claim = true;
    }
    return others;
}

/* For a claim on the output folder that another host has made too. */
static void begin_copies(const Conflicts *conflicts, SuiteSharing *sharing, const HeldClaim *cause,
                         const Lease *lease)
{
    g_autoptr(GPtrArray) units = lease_units_at_work(lease);
    sharing_note_use(sharing, cause->kind, cause->name, units, NULL)->is_copied = true;
    output_copies_begin(conflicts->dispatcher->pool, sharing->planned);
    for (EACH(HeldClaim, held, claims_of(conflicts)->held))
        if (held->claimant->planned == sharing->planned && claim_is_on_output(held))
            held->questions |= QUESTION_COPY;
    loop_wake();
}

/* These four return whether a host has been withdrawn, and with it any number of claims. */
static bool settle_setuid(Conflicts *conflicts, SuiteSharing *sharing, HeldClaim *held,
                          Lease *lease)
{
    Slot *slot = held->claimant->slot;
    HostProgress progress = lease_progress(lease);
    if (may_await_results(&progress, run_now(slot->info) - held->since))
        return false;
    g_autofree char *name = shared_name_shown(SHARED_PATH, held->name);
    g_autofree char *why = g_strconcat("executes the setuid program ", name, NULL);
    g_autofree char *sentence = g_strconcat("It ", why, NULL);
    g_autofree char *refusal = outside_refusal(slot->info, slot->work.needs.network, sentence);
    g_autoptr(GPtrArray) units = lease_units_at_work(lease);
    if (refusal == NULL && units->len > 0) {
        move_outside(conflicts, sharing, slot, units, why);
        return true;
    }
    lease_refuse(lease, refusal);
    held->questions = 0;
    return false;
}

static bool settle_copy(Conflicts *conflicts, SuiteSharing *sharing, HeldClaim *held,
                        const Lease *lease)
{
    Slot *slot = held->claimant->slot;
    HostProgress progress = lease_progress(lease);
    int64_t held_usec = run_now(slot->info) - held->since;
    if (may_await_results(&progress, held_usec))
        return false;
    Conflict conflict = {.has_changed_outside = held->claimant->has_changed_outside};
    if (rule_on_conflict(&progress, held_usec, conflict) != CLAIM_WITHDRAWS_HOST) {
        held->questions &= ~QUESTION_COPY;
        loop_wake();
        return false;
    }
    g_autoptr(GPtrArray) units = lease_units_at_work(lease);
    withdraw(conflicts, sharing, slot, units);
    return true;
}

static bool settle_fixture(Conflicts *conflicts, SuiteSharing *sharing, HeldClaim *held,
                           const Lease *lease)
{
    HostProgress progress = lease_progress(lease);
    int64_t held_usec = run_now(held->claimant->slot->info) - held->since;
    bool is_set_up = (held->questions & QUESTION_SET_UP) != 0;
    OtherHosts others = other_hosts_of(conflicts, sharing, held);
    ClaimRuling ruling =
        !(is_set_up ? sharing->claims->checks_set_up : sharing->claims->checks_teardown)
            ? CLAIM_GOES_ON
        : is_set_up ? rule_on_set_up(&progress, held_usec, others)
                    : rule_on_rewrite(&progress, held_usec, held->deletes);
    if (ruling == CLAIM_WAITS && is_set_up && !others.is_starting &&
        held->claimant->slot->info->settings->memory_bytes <= 0)
        scheduler_urge(conflicts->scheduler, sharing->planned->suite);
    if (held->kind == CLAIM_NEW_FOLDER && (ruling != CLAIM_WAITS || others.has_other_claim)) {
        let_folder_be_made(conflicts, held);
        return false;
    }
    if (ruling == CLAIM_RESTARTS_SUITE && is_set_up && claim_is_on_output(held) &&
        !output_copies_are_used(conflicts->dispatcher->pool, sharing->planned)) {
        begin_copies(conflicts, sharing, held, lease);
        return false;
    }
    if (ruling == CLAIM_RESTARTS_SUITE)
        restart_whole(conflicts, sharing, held,
                      is_set_up || (held->deletes && !progress.has_result) ? "set-up" : "teardown",
                      !is_set_up || others.has_same_claim);
    if (ruling != CLAIM_GOES_ON)
        return ruling == CLAIM_RESTARTS_SUITE;
    held->questions &= ~(is_set_up ? QUESTION_SET_UP : QUESTION_REWRITE);
    sharing->claims->checks_set_up &= !is_set_up;
    loop_wake();
    return false;
}

static bool settle_conflict(Conflicts *conflicts, SuiteSharing *sharing, const HeldClaim *held,
                            const Lease *lease)
{
    const Owner *obstacle = claims_obstacle(claims_of(conflicts), held);
    if (obstacle == NULL)
        return false;
    Claimant *owner = obstacle->host;
    Slot *slot = held->claimant->slot;
    bool is_on_output = claim_is_on_output(held);
    if (is_on_output && !output_copies_are_used(slot->pool, sharing->planned)) {
        begin_copies(conflicts, sharing, held, lease);
        return false;
    }
    bool is_own_suite = owner->planned == sharing->planned;
    HostProgress progress = lease_progress(lease);
    int64_t held_usec = run_now(slot->info) - held->since;
    /* The key waits for no batch of another suite, nor for one under a resource. */
    bool holds_key = is_own_suite && !is_on_output && !claimant_is_ending(owner) &&
                     !needs_have_resource(owner->slot->work.needs);
    ClaimRuling ruling =
        rule_on_conflict(&progress, held_usec,
                         (Conflict){!holds_key, claims_is_deadlock(claims_of(conflicts), held),
                                    held->claimant->has_changed_outside});
    if (may_await_results(&progress, held_usec))
        return false;

    g_autoptr(GPtrArray) units = lease_units_at_work(lease);
    SharedUse *use = NULL;
    if (is_own_suite && !is_on_output) {
        use = sharing_note_use(sharing, held->kind, obstacle->name, units, obstacle->unit);
        sharing->found += !held->claimant->is_contested;
        owner->is_contested = held->claimant->is_contested = true;
        sharing_mark(sharing, units);
        if (holds_key)
            sharing_mark(sharing,
                         lease_units(dispatcher_lease(conflicts->dispatcher, owner->slot)));
    }
    if (ruling == CLAIM_WITHDRAWS_HOST && held->claimant->has_changed_outside)
        recorder_warn(slot->recorder, "hosts-deadlocked",
                      "two hosts of %s each waited for what the other owned. So %s starts again, "
                      "and may meet what it had begun to change outside its lane",
                      sharing->planned->suite->label, slot->work.unit_name);
    if (ruling == CLAIM_WITHDRAWS_HOST)
        withdraw(conflicts, sharing, slot, units);
    return (use != NULL && presume_if_all_share(conflicts, sharing, use)) ||
           ruling == CLAIM_WITHDRAWS_HOST;
}

static bool settle_claim(Conflicts *conflicts, HeldClaim *held)
{
    const Slot *slot = held->claimant->slot;
    SuiteSharing *sharing = conflicts_sharing(conflicts, held->claimant->planned->suite);
    Lease *lease = lease_for(conflicts, slot, sharing);
    if (claims_claimant_in(claims_of(conflicts), slot) != held->claimant)
        return false;
    /* Between batches, and as it exits, a host can only wait for an owner. */
    if (lease == NULL || host_state(slot->current.host) >= HOST_STOPPING) {
        held->questions = 0;
        return false;
    }
    return (held->questions & QUESTION_SETUID) != 0 ? settle_setuid(conflicts, sharing, held, lease)
           : (held->questions & QUESTION_COPY) != 0 ? settle_copy(conflicts, sharing, held, lease)
           : held->questions != 0 ? settle_fixture(conflicts, sharing, held, lease)
                                  : settle_conflict(conflicts, sharing, held, lease);
}

void conflicts_settle(Conflicts *conflicts)
{
    for (EACH(Slot, slot, conflicts->dispatcher->pool->slots)) {
        const Lease *lease = dispatcher_lease(conflicts->dispatcher, slot);
        const Unit *misled = lease != NULL ? lease_misled_unit(lease) : NULL;
        if (misled != NULL)
            move_outside(conflicts, conflicts_sharing(conflicts, misled->suite), slot,
                         &(GPtrArray){(void **)&misled, 1},
                         "skips a test after reading the list of processes or ports");
    }
    for (EACH(HeldClaim, held, claims_of(conflicts)->held))
        if (settle_claim(conflicts, held))
            return;
}

void conflicts_note_finished(const Conflicts *conflicts, const Slot *slot, const GPtrArray *units)
{
    SuiteSharing *sharing = conflicts_sharing(conflicts, slot->work.planned->suite);
    for (EACH(const Unit, unit, units))
        sharing->clean +=
            !sharing_is_marked(sharing, unit) && !has_changed_outside(conflicts, slot);
}
