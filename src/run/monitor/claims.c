#include "run/monitor/claims.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/loop.h"
#include "base/secrets.h"
#include "base/text.h"
#include "run/slot/hosts.h"
#include "run/slot/output_copies.h"
#include "run/slot/outside.h"

#include <unistd.h>

#define LEAST_MENTIONED_USEC G_TIME_SPAN_SECOND

enum {
    /* A host that writes more of its lane's own files than this is no longer slowed by a look. */
    MAX_PRIVATE_CLAIMS = 1000,
    MAX_PUBLIC_SERVERS = 100,
};

static void suite_claims_free(void *data)
{
    SuiteClaims *suite = data;
    ownership_free(suite->ownership);
    g_hash_table_unref(suite->writers);
    g_hash_table_unref(suite->watched);
    g_free(suite);
}

static void claimant_free(void *claimant)
{
    g_free(((Claimant *)claimant)->held_for);
    g_ptr_array_unref(((Claimant *)claimant)->new_folders);
    g_free(claimant);
}

static void held_claim_free(void *held)
{
    g_free(((HeldClaim *)held)->name);
    g_free(held);
}

ClaimMonitor claims_watch(const SlotPool *pool)
{
    const RunInfo *info = pool->plan->info;
    ClaimMonitor monitor = {
        pool,
        sharing_rules_new(info->config, (const char *const *)environ, info->root),
        g_hash_table_new_full(NULL, NULL, NULL, suite_claims_free),
        ownership_new(),
        g_ptr_array_new_with_free_func(claimant_free),
        .held = g_ptr_array_new_with_free_func(held_claim_free),
        .public_servers = table_by_text(NULL)};
    for (EACH(PlannedSuite, planned, pool->plan->suites))
        g_hash_table_insert(
            monitor.suites, planned,
            NEW(SuiteClaims, ownership_new(), table_by_text(NULL), table_by_text(NULL)));
    return monitor;
}

void claims_clear(ClaimMonitor *monitor)
{
    sharing_rules_free(monitor->rules);
    g_hash_table_unref(monitor->suites);
    ownership_free(monitor->mutexes);
    g_ptr_array_unref(monitor->claimants);
    g_ptr_array_unref(monitor->held);
    g_hash_table_unref(monitor->public_servers);
}

SuiteClaims *claims_of_suite(const ClaimMonitor *monitor, const PlannedSuite *planned)
{
    return g_hash_table_lookup(monitor->suites, planned);
}

SharedKind shared_kind_of(ClaimKind kind)
{
    return kind == CLAIM_MUTEX                          ? SHARED_MUTEX
           : kind == CLAIM_SERVER || kind == CLAIM_DIAL ? SHARED_SERVER
                                                        : SHARED_PATH;
}

char *shared_name_shown(SharedKind kind, const char *name)
{
    return kind == SHARED_SERVER && strchr("/@", name[0]) == NULL ? g_strdup(name)
                                                                  : secrets_scrub(name);
}

/* NULL once the slot has given the process up. */
static SlotHost *host_of(Slot *slot, int process)
{
    return process == 0                                  ? NULL
           : host_process(slot->current.host) == process ? &slot->current
           : host_process(slot->spare.host) == process   ? &slot->spare
                                                         : NULL;
}

static Claimant *find_claimant(const ClaimMonitor *monitor, const Slot *slot, int process)
{
    for (EACH(Claimant, claimant, monitor->claimants))
        if (claimant->slot == slot && claimant->process == process)
            return claimant;
    return NULL;
}

Claimant *claims_claimant_in(const ClaimMonitor *monitor, const Slot *slot)
{
    return find_claimant(monitor, slot, host_process(slot->current.host));
}

bool claimant_is_ending(const Claimant *claimant)
{
    Slot *slot = claimant->slot;
    return !slot->is_busy || host_of(slot, claimant->process) != &slot->current ||
           host_state(slot->current.host) >= HOST_STOPPING ||
           slot->work.planned != claimant->planned;
}

bool claimant_has_listed(const Claimant *claimant, int64_t after, int64_t until)
{
    for (size_t i = 0; i < REMEMBERED_LISTINGS; i++)
        if (claimant->listed_at[i] > after && claimant->listed_at[i] <= until)
            return true;
    return false;
}

static Ownership *ownership_for(const ClaimMonitor *monitor, const HeldClaim *held)
{
    return held->kind == CLAIM_MUTEX ? monitor->mutexes : held->claimant->suite->ownership;
}

const Owner *claims_obstacle(const ClaimMonitor *monitor, const HeldClaim *held)
{
    return held->kind > CLAIM_MUTEX ? NULL
                                    : ownership_obstacle(ownership_for(monitor, held),
                                                         held->claimant, held->kind, held->name);
}

static bool leads_to(const ClaimMonitor *monitor, const HeldClaim *held, const Claimant *wanted,
                     GHashTable *seen)
{
    const Owner *owner = claims_obstacle(monitor, held);
    if (owner == NULL || owner->host == wanted || !g_hash_table_add(seen, owner->host))
        return owner != NULL && owner->host == wanted;
    for (EACH(const HeldClaim, next, monitor->held))
        if (next->claimant == owner->host && leads_to(monitor, next, wanted, seen))
            return true;
    return false;
}

bool claims_is_deadlock(const ClaimMonitor *monitor, const HeldClaim *held)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return leads_to(monitor, held, held->claimant, seen);
}

/* Only the output folder's files outlast a lane in one place, as a report would. */
static bool may_be_report(const HeldClaim *held)
{
    const PlannedSuite *planned = held->claimant->planned;
    return planned->catalog->rules->has_assembly_fixture &&
           (held->kind == CLAIM_FILE || (held->kind == CLAIM_PRIVATE &&
                                         path_inside(held->name, planned->suite->folder) != NULL));
}

bool claim_is_on_output(const HeldClaim *held)
{
    Slot *slot = held->claimant->slot;
    const SlotHost *own = host_of(slot, held->claimant->process);
    return held->kind <= CLAIM_READ && own != NULL && !host_runs_from_copy(own->host) &&
           output_copies_cover(slot->pool, held->claimant->planned, held->name);
}

bool claims_own_output(const ClaimMonitor *monitor, const PlannedSuite *planned)
{
    return ownership_obstacle(claims_of_suite(monitor, planned)->ownership, NULL, CLAIM_FOLDER,
                              planned->suite->folder) != NULL;
}

static unsigned questions_for(const ClaimMonitor *monitor, const HeldClaim *held)
{
    const SuiteClaims *suite = held->claimant->suite;
    size_t writer = GPOINTER_TO_SIZE(g_hash_table_lookup(suite->writers, held->name));
    bool rewrites = suite->checks_teardown && may_be_report(held) && writer != 0 &&
                    writer != held->claimant->serial;
    bool changes = claim_takes_ownership(held->kind) || held->kind == CLAIM_NEW_FOLDER;
    bool needs_copy = output_copies_are_used(monitor->pool, held->claimant->planned) &&
                      (changes || claims_obstacle(monitor, held) != NULL) &&
                      claim_is_on_output(held);
    return (held->kind == CLAIM_SETUID ? QUESTION_SETUID : 0) |
           (suite->checks_set_up && changes ? QUESTION_SET_UP : 0) |
           (rewrites ? QUESTION_REWRITE : 0) | (needs_copy ? QUESTION_COPY : 0);
}

static void note_use(const HeldClaim *held)
{
    SuiteClaims *suite = held->claimant->suite;
    if (suite->checks_teardown && may_be_report(held) &&
        !g_hash_table_contains(suite->writers, held->name))
        g_hash_table_insert(suite->writers, g_strdup(held->name),
                            GSIZE_TO_POINTER(held->claimant->serial));
    if (g_hash_table_size(suite->watched) == 0)
        return;
    g_autofree char *shown = shared_name_shown(shared_kind_of(held->kind), held->name);
    if (g_hash_table_contains(suite->watched, shown))
        g_hash_table_insert(suite->watched, g_steal_pointer(&shown), GINT_TO_POINTER(true));
}

/* A spare touches nothing until the host before it has gone. */
static bool try_to_allow(const ClaimMonitor *monitor, const HeldClaim *held)
{
    Claimant *claimant = held->claimant;
    Slot *slot = claimant->slot;
    if (held->questions != 0 || host_of(slot, claimant->process) != &slot->current ||
        claims_obstacle(monitor, held) != NULL)
        return false;
    Allowance allowance = ALLOW_ONCE;
    if (claim_takes_ownership(held->kind)) {
        ownership_take(ownership_for(monitor, held), claimant, held->name, slot->work.unit_name);
        claimant->has_changed_outside |= held->kind != CLAIM_MUTEX;
        allowance = ALLOW_NAME;
    } else if (held->kind == CLAIM_NEW_FOLDER || held->kind == CLAIM_APPEND) {
        claimant->has_changed_outside = true;
        if (held->kind == CLAIM_NEW_FOLDER && claimant->suite->checks_set_up)
            g_ptr_array_add(claimant->new_folders, g_strdup(held->name));
        allowance = held->kind == CLAIM_APPEND ? ALLOW_NAME : ALLOW_ONCE;
    } else if (held->kind == CLAIM_PRIVATE) {
        bool looks_on = claimant->planned->catalog->rules->has_assembly_fixture &&
                        ++claimant->private_claims < MAX_PRIVATE_CLAIMS;
        allowance = looks_on ? ALLOW_NAME : ALLOW_KIND;
    }
    if (allowance != ALLOW_ONCE)
        note_use(held);
    lane_allow(slot->lane, held->ticket, allowance);
    return true;
}

/* A unit under a resource uses the outside as the user has said that it may, and a trial is there
 * to find out what happens. */
static bool needs_no_owner(ClaimMonitor *monitor, const Slot *slot, const Claim *claim)
{
    if (slot->work.options.is_trial)
        return true;
    if (claim->kind == CLAIM_SETUID || claim->kind == CLAIM_LISTING)
        return !slot->is_busy;
    SharedKind kind = shared_kind_of(claim->kind);
    Safety safety = sharing_safety_of(monitor->rules, kind, claim->name);
    if (safety == SAFETY_IS_PUBLIC && claim->kind == CLAIM_SERVER &&
        g_hash_table_size(monitor->public_servers) < MAX_PUBLIC_SERVERS)
        g_hash_table_add(monitor->public_servers, g_strdup(claim->name));
    return safety != SAFETY_NEEDS_OWNER ||
           (claim->kind != CLAIM_PRIVATE && slot->is_busy &&
            needs_have_resource(slot->work.needs)) ||
           path_inside(claim->name, slot->folder) != NULL ||
           path_inside(claim->name, lane_exchange_folder(slot->lane)) != NULL ||
           (claim->kind != CLAIM_PRIVATE &&
            path_inside(claim->name, lane_temp_folder(slot->lane)) != NULL);
}

/* Never one so high up that other hosts are likely to want it. */
static bool give_folder(const ClaimMonitor *monitor, const HeldClaim *held)
{
    const Slot *slot = held->claimant->slot;
    const char *common[] = {slot->info->root, held->claimant->planned->suite->folder,
                            g_get_home_dir()};
    for (size_t i = 0; i < G_N_ELEMENTS(common); i++)
        if (path_inside(common[i], held->name) != NULL)
            return false;
    if (claims_obstacle(monitor, held) != NULL)
        return false;
    ownership_take(held->claimant->suite->ownership, held->claimant, held->name,
                   slot->work.unit_name);
    return true;
}

void claims_on_claim(ClaimMonitor *monitor, Slot *slot, const Claim *claim)
{
    const SlotHost *own = host_of(slot, claim->process);
    bool is_own_server =
        shared_kind_of(claim->kind) == SHARED_SERVER && outside_is_own_server(slot, claim->name);
    if (own == NULL || is_own_server || needs_no_owner(monitor, slot, claim)) {
        /* The host's next unit may be under no resource, and have no database of its own. */
        bool is_for_unit = is_own_server || needs_have_resource(slot->work.needs);
        lane_allow(slot->lane, claim->ticket, own != NULL && is_for_unit ? ALLOW_ONCE : ALLOW_NAME);
        return;
    }
    Claimant *claimant = find_claimant(monitor, slot, claim->process);
    if (claimant == NULL) {
        claimant = NEW(Claimant, slot, claim->process, ++monitor->serials, own->planned,
                       claims_of_suite(monitor, own->planned),
                       .new_folders = g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(monitor->claimants, claimant);
    }
    if (claim->kind == CLAIM_LISTING) {
        claimant->listed_at[claimant->listings++ % REMEMBERED_LISTINGS] = g_get_real_time();
        lane_allow(slot->lane, claim->ticket, ALLOW_ONCE);
        return;
    }
    HeldClaim held = {claimant,      claim->kind,         (char *)claim->name,
                      claim->ticket, run_now(slot->info), claim->deletes};
    if (claim->kind == CLAIM_BULK) {
        lane_allow(slot->lane, claim->ticket,
                   give_folder(monitor, &held) ? ALLOW_NAME : ALLOW_ONCE);
        return;
    }
    held.questions = questions_for(monitor, &held);
    if (try_to_allow(monitor, &held))
        return;
    held.name = g_strdup(held.name);
    if (monitor->held->len == 0)
        monitor->advanced_at = held.since;
    g_ptr_array_add(monitor->held, g_memdup2(&held, sizeof held));
    loop_wake();
}

static void allow_in_turn(ClaimMonitor *monitor)
{
    for (size_t i = 0; i < monitor->held->len; i++)
        if (try_to_allow(monitor, monitor->held->pdata[i]))
            g_ptr_array_remove_index(monitor->held, i--);
}

static bool is_ended(const Claimant *claimant, const Slot *slot, int process)
{
    return claimant->slot == slot && (process == 0 || claimant->process == process);
}

void claims_on_end(ClaimMonitor *monitor, const Slot *slot, int process)
{
    for (size_t i = monitor->held->len; i-- > 0;)
        if (is_ended(((HeldClaim *)monitor->held->pdata[i])->claimant, slot, process))
            g_ptr_array_remove_index(monitor->held, i);
    for (size_t i = monitor->claimants->len; i-- > 0;) {
        const Claimant *claimant = monitor->claimants->pdata[i];
        if (!is_ended(claimant, slot, process))
            continue;
        ownership_release(claimant->suite->ownership, claimant);
        ownership_release(monitor->mutexes, claimant);
        g_ptr_array_remove_index(monitor->claimants, i);
    }
    allow_in_turn(monitor);
}

int64_t claims_advance(ClaimMonitor *monitor)
{
    int64_t now = run_now(monitor->pool->plan->info), usec = now - monitor->advanced_at;
    monitor->advanced_at = now;
    allow_in_turn(monitor);
    g_autoptr(GHashTable) paused = g_hash_table_new(NULL, NULL);
    for (EACH(const HeldClaim, held, monitor->held)) {
        Claimant *claimant = held->claimant;
        SlotHost *own = host_of(claimant->slot, claimant->process);
        if (own == NULL)
            continue;
        bool is_first = g_hash_table_add(paused, claimant);
        hosts_pause(own, is_first ? usec : 0);
        const Owner *obstacle = own == &claimant->slot->current && held->questions == 0
                                    ? claims_obstacle(monitor, held)
                                    : NULL;
        if (obstacle == NULL)
            continue;
        claimant->held_usec += is_first ? usec : 0;
        text_set(&claimant->held_for, obstacle->name);
        Claimant *owner = obstacle->host;
        if (!owner->slot->is_busy && host_of(owner->slot, owner->process) == &owner->slot->current)
            hosts_retire(owner->slot, false);
    }
    return usec;
}

void claims_add_hints(const ClaimMonitor *monitor, const Slot *slot, GString *message)
{
    Claimant *claimant = claims_claimant_in(monitor, slot);
    if (claimant == NULL || claimant->held_usec < LEAST_MENTIONED_USEC)
        return;
    g_autofree char *time = text_duration(claimant->held_usec);
    g_autofree char *name = secrets_scrub(claimant->held_for);
    g_string_append_printf(message,
                           "\n\nIts host had waited %s for %s, which another host was using. The "
                           "next run keeps those units in one host.",
                           time, name);
    claimant->held_usec = 0;
}
