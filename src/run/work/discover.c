#include "run/work/discover.h"

#include "base/collections.h"
#include "base/text.h"
#include "lane/limits.h"
#include "run/batch/discovery.h"
#include "run/plan/coverage.h"
#include "run/slot/hosts.h"
#include "run/slot/lanes.h"
#include "run/slot/services.h"

/* Hosts that wait for their tests may hold one part in so many of the memory. */
#define WAITING_HOSTS_PARTS 4

typedef struct {
    const SlotPool *pool;
    GQueue waiting;      /* of PlannedSuite */
    Discovery **running; /* by a slot's index */
    UsageMonitor *usage;
} Discoveries;

/* Cores that discovery leaves free start the hosts that the run is likely to need after it. */
static void start_hosts_ahead(Slot *slot, const PlannedSuite *planned)
{
    const RunInfo *info = slot->info;
    const Plan *plan = slot->pool->plan;
    size_t suites = plan->suites->len;
    if (info->purpose != PURPOSE_RUN || info->mode == MODE_FIXED || coverage_is_collected(plan))
        return;
    int free_cores = info->cores / (int)suites - 1;
    if (planned_needs_fresh_hosts(planned, info->settings) && free_cores-- > 0)
        hosts_prepare(slot, planned, HOST_MODE_ROWS);
    if (plan->split == SPLIT_ASSEMBLY || info->settings->filter != NULL ||
        info->config->services->len > 0)
        return;
    for (size_t i = slot->number - 1 + suites; i < slot->pool->slots->len && free_cores-- > 0;
         i += suites)
        if (slot_open_lane(pool_slot(slot->pool, i), NULL))
            hosts_prepare(pool_slot(slot->pool, i), planned, HOST_MODE_ROWS);
}

/* Whether another host may wait for its tests, in a lane of its own. */
static bool has_room_for_host(const Discoveries *all)
{
    const Plan *plan = all->pool->plan;
    int64_t given = plan->info->settings->memory_bytes;
    return plan->info->purpose == PURPOSE_RUN && plan->info->mode == MODE_LOCAL &&
           usage_measure_resident_bytes(all->usage) <
               (given > 0 ? given : memory_usable()) / WAITING_HOSTS_PARTS;
}

/* A host that has discovered a suite is ready to run it, so it is kept if a lane is left. */
static Slot *choose_slot(const Discoveries *all)
{
    Slot *with_host = NULL;
    for (EACH(Slot, slot, all->pool->slots)) {
        if (all->running[slot->number - 1] != NULL)
            continue;
        if (hosts_warm_suite(slot) == NULL)
            return with_host == NULL || has_room_for_host(all) ? slot : with_host;
        with_host = slot;
    }
    return with_host;
}

static bool step(void *data)
{
    Discoveries *all = data;
    const Plan *plan = all->pool->plan;
    bool is_stopped = recorder_must_stop(plan->recorder);
    int running = 0;
    for (size_t i = 0; i < all->pool->slots->len; i++) {
        if (all->running[i] != NULL && (is_stopped || discovery_advance(all->running[i])))
            g_clear_pointer(&all->running[i], discovery_free);
        running += all->running[i] != NULL;
    }
    /* Discovery is all computation, so more of it than there are cores gains nothing. */
    for (Slot *slot; running < plan->info->cores && plan->recorder->stop->cause == STOP_NONE &&
                     all->waiting.length > 0 && (slot = choose_slot(all)) != NULL;) {
        PlannedSuite *planned = g_queue_pop_head(&all->waiting);
        Discovery *discovery = discovery_new(slot, planned);
        if (discovery_advance(discovery)) {
            discovery_free(discovery);
            continue;
        }
        all->running[slot->number - 1] = discovery;
        running++;
        start_hosts_ahead(slot, planned);
    }
    return running == 0;
}

static void choose_suites(const Plan *plan, GQueue *waiting)
{
    g_autoptr(GPtrArray) needless = g_ptr_array_new();
    size_t spared = 0;
    for (EACH(PlannedSuite, planned, plan->suites)) {
        if (discovery_is_recorded(plan, planned))
            continue;
        if (discovery_is_spared(plan, planned))
            spared += !planned->is_quick;
        else if (discovery_is_needless(plan, planned))
            g_ptr_array_add(needless, planned);
        else
            g_queue_push_tail(waiting, planned);
    }
    /* The error about a filter that selects nothing suggests names from all suites. */
    bool selects_nothing = waiting->length == 0;
    for (EACH(PlannedSuite, planned, needless)) {
        if (selects_nothing)
            g_queue_push_tail(waiting, planned);
        else
            discovery_skip(plan, planned);
        spared += !selects_nothing;
    }
    if (spared > 0)
        recorder_inform(plan->recorder, "suites-spared",
                        "the filter leaves out %zu suite%s, so no host starts for %s", spared,
                        text_plural(spared), spared == 1 ? "it" : "them");
}

void discover_suites(Dispatcher *dispatcher)
{
    const Plan *plan = dispatcher->plan;
    g_autofree Discovery **running = g_new0(Discovery *, dispatcher->pool->slots->len);
    Discoveries all = {dispatcher->pool, G_QUEUE_INIT, running, &dispatcher->monitors->usage};
    choose_suites(plan, &all.waiting);
    /* A service that every unit needs is prepared meanwhile. */
    const GPtrArray *services = plan->info->config->services;
    bool may_run_tests = run_executes_tests(plan->info) &&
                         (all.waiting.length > 0 || !run_skips_unaffected(plan->info));
    for (unsigned i = 0; may_run_tests && i < services->len; i++) {
        const ServiceConfig *service = services->pdata[i];
        if (service->filter == NULL && service->suites == NULL &&
            preset_check_programs(service, NULL))
            services_prepare(dispatcher->pool, i);
    }
    dispatcher_loop(dispatcher, step, &all);
    g_queue_clear(&all.waiting);
}
