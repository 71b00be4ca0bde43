#include "run/slot/hosts.h"

#include "base/collections.h"
#include "base/loop.h"
#include "base/text.h"
#include "drivers/coverage/host.h"
#include "drivers/coverage/output_copy.h"
#include "drivers/declared_tests.h"
#include "run/plan/coverage.h"
#include "run/slot/environment.h"
#include "run/slot/output_copies.h"
#include "run/slot/result_details.h"

/* On top of the limit for one test: a crowded machine starts hosts slowly. */
#define START_ALLOWANCE_USEC (30 * G_TIME_SPAN_SECOND)
#define INSTRUMENTING_ALLOWANCE_USEC (10 * G_TIME_SPAN_MINUTE)
#define MANY_TESTS 2000

static void note_if_ready(SlotHost *own, int64_t now)
{
    if (own->host != NULL && own->start_usec == 0 && host_state(own->host) == HOST_IDLE)
        own->start_usec = now - own->started_at;
}

static void on_host_changed(void *data)
{
    Slot *slot = data;
    note_if_ready(&slot->current, run_now(slot->info));
    note_if_ready(&slot->spare, run_now(slot->info));
    loop_wake();
}

static void on_left_behind(const char *who, const char *const *processes, void *data)
{
    Slot *slot = data;
    g_autofree char *list = g_strjoinv("\n", (char **)processes);
    recorder_warn(slot->recorder, "processes-left", "%s left %s running in lane %d, now ended:\n%s",
                  who, processes[1] == NULL ? "a process" : "processes", slot->number, list);
}

static void on_printed(const char *line, void *data)
{
    const Slot *slot = data;
    console_print_output(slot->recorder->console, slot->number, line);
}

static bool is_covered(const SlotHost *own)
{
    return own->host != NULL && host_is_covered(own->host);
}

static void remove_host(Slot *slot, SlotHost *own)
{
    slot->is_dirty |= is_covered(own) && !own->is_restored;
    host_free(own->host);
    *own = (SlotHost){0};
}

void hosts_kill(Slot *slot, bool is_final)
{
    remove_host(slot, &slot->current);
    remove_host(slot, &slot->spare);
    slot->is_dirty = false;
    slot->has_worked &= !is_final;
}

bool hosts_dismiss(Slot *slot)
{
    if (slot->current.is_used) {
        host_stop(slot->current.host);
        hosts_reap(slot);
    }
    return !slot->current.is_used;
}

/* The runtime profiles a method before it optimises it. That slows the framework by a third where
 * it has thousands of tests to report, and repays only tests that compute for long. */
static bool may_skip_profiling(const Slot *slot, const PlannedSuite *planned)
{
    const Plan *plan = slot->pool->plan;
    const Catalog *catalog = planned->catalog;
    /* Otherwise no sample tells in time that a batch computes, or its host has to stay: a class of
     * a serial suite may need what the one before it left. */
    bool can_replace_hosts =
        plan->is_auto && slot->info->purpose == PURPOSE_RUN && slot->info->mode == MODE_LOCAL &&
        plan->split != SPLIT_ASSEMBLY && catalog->rules->whole_source == NULL &&
        (!catalog->rules->has_fixed_order || catalog->rules->overlaps_classes) &&
        slot->info->settings->hosts != HOSTS_REUSE;
    return planned->is_quick ||
           (can_replace_hosts && !slot->work.options.computes_long &&
            MAX(catalog->tests->len, declared_tests_count(catalog)) >= MANY_TESTS);
}

static bool is_made_for(const Slot *slot, const SlotHost *own, const PlannedSuite *planned,
                        HostMode mode)
{
    return own->threads == slot->work.options.threads &&
           !(host_skips_profiling(own->host) && slot->work.options.computes_long &&
             !planned->is_quick) &&
           host_runs_from_copy(own->host) == output_copies_are_used(slot->pool, planned) &&
           host_serves(own->host, planned->catalog, mode);
}

static bool serves(const Slot *slot, const SlotHost *own, const PlannedSuite *planned,
                   HostMode mode)
{
    return own->host != NULL && is_made_for(slot, own, planned, mode) &&
           host_state(own->host) <= HOST_IDLE;
}

typedef struct {
    bool collects, awaits_debugger;
} HostUse;

static bool start_spare(Slot *slot, const PlannedSuite *planned, HostMode mode, HostUse use,
                        GError **error)
{
    if (serves(slot, &slot->spare, planned, mode))
        return true;
    remove_host(slot, &slot->spare);
    if (!slot_has_usable_lane(slot)) {
        loop_wake();
        return false;
    }
    const SlotPool *pool = slot->pool;
    const char *folder = planned->suite->folder;
    bool uses_copy = output_copies_are_used(pool, planned);
    if (uses_copy &&
        (output_copies_must_wait(slot, planned) || !lane_make_copy(slot->lane, folder, error)))
        return false;
    pool->listener.host_changed(planned, pool->listener.data);
    slot->site = (HostSite){slot->lane,
                            pool->plan->build->dotnet,
                            environment_of_hosts(slot, planned),
                            slot->folder,
                            on_host_changed,
                            on_left_behind,
                            slot,
                            may_skip_profiling(slot, planned),
                            uses_copy ? lane_copy_of(slot->lane, folder) : NULL,
                            use.awaits_debugger,
                            console_shows_output(slot->recorder->console) ? on_printed : NULL,
                            planned->recorded != NULL && run_logs_inputs(slot->info)};
    int threads = slot->work.options.threads;
    slot->spare =
        (SlotHost){host_start(&slot->site, planned->catalog, mode, threads, use.collects, error),
                   planned, threads, run_now(slot->info)};
    return slot->spare.host != NULL;
}

void hosts_prepare(Slot *slot, const PlannedSuite *planned, HostMode mode)
{
    /* A coverage tool rewrites the assemblies that the host in use has open. */
    if (coverage_is_collected(slot->pool->plan) || slot->info->settings->debug ||
        !slot_has_usable_lane(slot))
        return;
    /* A failure shows when the host is needed. Until then, it is not tried again. */
    const SlotHost *spare = &slot->spare;
    if (spare->planned != planned ||
        (spare->host != NULL && !is_made_for(slot, spare, planned, mode)))
        start_spare(slot, planned, mode, (HostUse){0}, NULL);
}

void hosts_reap(Slot *slot)
{
    SlotHost *own = &slot->current;
    if (own->host == NULL || !own->is_used || host_state(own->host) != HOST_EXITED)
        return;
    const SlotListener *listener = &slot->pool->listener;
    listener->host_changed(own->planned, listener->data);
    g_autofree char *death = host_describe_death(own->host);
    if (death != NULL && own->requests > 0 && !own->is_loss_known) {
        g_autofree char *output = host_output(own->host);
        g_autofree char *message = g_strdup_printf(
            "The test host %s after its tests had finished. Something that they started, such "
            "as a thread, a timer or an exit handler, ended it.",
            death);
        slot_emit_error(slot, own->planned->suite,
                        &(SuiteError){"test host", message, .output = output});
    }
    own->is_restored = is_covered(own) && listener->take_coverage(slot, listener->data);
    remove_host(slot, own);
}

/* The copy of an output folder serves one host at a time, and a project may keep the hosts of its
 * frameworks apart. */
static bool must_wait(const Slot *slot, const PlannedSuite *planned, bool is_for_discovery)
{
    bool has_one_copy = output_copy_is_used(planned->catalog);
    bool excludes = !is_for_discovery && planned->suite->excludes_other_frameworks;
    for (size_t i = 0; (has_one_copy || excludes) && i < slot->pool->slots->len; i++) {
        const SlotHost *other = &pool_slot(slot->pool, i)->current;
        if (other->planned == planned
                ? has_one_copy
                : excludes && other->host != NULL && host_state(other->host) != HOST_EXITED &&
                      g_strcmp0(other->planned->suite->project, planned->suite->project) == 0)
            return true;
    }
    return false;
}

/* Whether as many other suites as the user allows have hosts. Those that are idle are ended. */
static bool awaits_other_suites(const Slot *slot, const PlannedSuite *planned)
{
    int limit = slot->info->settings->max_suites;
    if (limit == 0)
        return false;
    g_autoptr(GHashTable) running = g_hash_table_new(NULL, NULL);
    for (EACH(const Slot, other, slot->pool->slots))
        if (other->current.host != NULL && host_state(other->current.host) != HOST_EXITED)
            g_hash_table_add(running, (PlannedSuite *)other->current.planned);
    if (g_hash_table_contains(running, planned) || (int)g_hash_table_size(running) < limit)
        return false;
    for (EACH(Slot, other, slot->pool->slots))
        if (!other->is_busy && other->current.host != NULL)
            hosts_retire(other, false);
    return true;
}

/* No copy is made until those that have written in the real folder have exited. */
static void retire_hosts_without_copies(const SlotPool *pool, const PlannedSuite *planned)
{
    for (EACH(Slot, slot, pool->slots))
        if (!slot->is_busy && slot->current.planned == planned && slot->current.host != NULL &&
            !host_runs_from_copy(slot->current.host))
            hosts_retire(slot, false);
}

static void describe_failed_start(const Slot *slot, GError **error)
{
    const SlotHost *own = &slot->current;
    g_autofree char *death = host_describe_death(own->host);
    g_autofree char *waited = text_duration(run_now(slot->info) - own->started_at);
    g_autofree char *what = death != NULL ? g_strconcat(death, " as it started", NULL)
                                          : g_strconcat("was not ready after ", waited, NULL);
    g_autofree char *output = host_output(own->host);
    fail(error, EXIT_SETUP, "the test host of %s %s%s%s", own->planned->suite->label, what,
         output != NULL ? ":\n" : "", output != NULL ? g_strstrip(output) : "");
}

Host *hosts_acquire(Slot *slot, const PlannedSuite *planned, HostMode mode, bool is_for_discovery,
                    GError **error)
{
    SlotHost *own = &slot->current;
    if (!serves(slot, own, planned, mode) && !hosts_dismiss(slot)) {
        hosts_prepare(slot, planned, mode);
        return NULL;
    }
    /* One that was still starting when its batch ended has had no request, and is still there. */
    if (own->host != NULL && !is_made_for(slot, own, planned, mode))
        remove_host(slot, own);
    if (own->host == NULL) {
        /* What a test's data sources run counts too. Under MTP each request runs them again. */
        bool collects = planned->catalog->coverage != NULL && !slot->work.options.is_trial &&
                        (!is_for_discovery || planned->suite->protocol == PROTOCOL_VSTEST);
        if (output_copies_are_used(slot->pool, planned))
            retire_hosts_without_copies(slot->pool, planned);
        if (must_wait(slot, planned, is_for_discovery) ||
            (!is_for_discovery && awaits_other_suites(slot, planned)) ||
            !start_spare(slot, planned, mode,
                         (HostUse){collects, slot->info->settings->debug && !is_for_discovery},
                         error))
            return NULL;
        *own = slot->spare;
        slot->spare = (SlotHost){0};
    }
    HostState state = host_state(own->host);
    if (state == HOST_IDLE) {
        own->is_used = slot->has_worked = true;
        return own->host;
    }
    int64_t limit = settings_timeout(slot->info->settings, 0);
    int64_t allowance = is_covered(own) ? INSTRUMENTING_ALLOWANCE_USEC : START_ALLOWANCE_USEC;
    if (state == HOST_EXITED ||
        (limit > 0 && run_now(slot->info) - own->started_at > limit + allowance)) {
        describe_failed_start(slot, error);
        remove_host(slot, own);
    }
    return NULL;
}

void hosts_count_request(Slot *slot, int64_t position)
{
    slot->hosts += slot->current.requests++ == 0;
    slot->requests++;
    slot->position = position;
}

void hosts_note_request(const Slot *slot, const GPtrArray *tests)
{
    slot->pool->listener.requested(slot, tests, slot->pool->listener.data);
}

void hosts_release(Slot *slot)
{
    const SlotHost *own = &slot->current;
    slot->pool->listener.answered(slot, slot->pool->listener.data);
    if ((planned_needs_fresh_hosts(own->planned, slot->info->settings) &&
         !slot->work.options.keeps_host) ||
        slot->work.options.is_apart || !host_is_reusable(own->host))
        host_stop(own->host);
}

void hosts_need_new_lane(Slot *slot)
{
    slot->is_dirty = true;
}

void hosts_pause(SlotHost *own, int64_t usec)
{
    own->started_at += usec;
    host_put_off_stop(own->host);
}

void hosts_take_over_loss(Slot *slot)
{
    slot->current.is_loss_known = true;
}

void hosts_retire(Slot *slot, bool at_once)
{
    remove_host(slot, &slot->spare);
    SlotHost *own = &slot->current;
    /* A host that has run no test has nothing to finish, but for the coverage of its discovery. */
    if (own->requests == 0 && !(own->is_used && is_covered(own)))
        remove_host(slot, own);
    else if (at_once)
        host_terminate(own->host);
    else
        host_stop(own->host);
    hosts_reap(slot);
}

const Suite *hosts_warm_suite(const Slot *slot)
{
    /* Loading its adapter is most of a host's start, and waits for the first request. */
    const SlotHost *both[] = {&slot->current, &slot->spare};
    for (size_t i = 0; slot->has_worked && i < G_N_ELEMENTS(both); i++)
        if (both[i]->host != NULL && host_state(both[i]->host) <= HOST_IDLE)
            return both[i]->planned->suite;
    return NULL;
}
