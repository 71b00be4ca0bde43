#include "run/monitor/monitors.h"

static void on_host_changed(const PlannedSuite *planned, void *monitors)
{
    binaries_check(&((Monitors *)monitors)->binaries, planned);
}

static bool take_coverage(Slot *slot, void *monitors)
{
    return coverage_monitor_take(&((Monitors *)monitors)->coverage, slot);
}

static void on_claim(Slot *slot, const Claim *claim, void *data)
{
    Monitors *monitors = data;
    watch_link_claim(slot->info->request->watcher, claim);
    if (claim->kind == CLAIM_SERVER && !sharing_is_daemon(monitors->claims.rules, claim->name))
        servers_on_claim(&monitors->servers, slot, claim->name);
    if (monitors->observer.see != NULL)
        monitors->observer.see(slot, claim, monitors->observer.data);
    claims_on_claim(&monitors->claims, slot, claim);
}

static void on_process_ended(const Slot *slot, int process, void *data)
{
    Monitors *monitors = data;
    if (monitors->usage.pool == NULL)
        return;
    claims_on_end(&monitors->claims, slot, process);
    input_monitor_on_end(&monitors->inputs, slot, process);
}

static void on_request(const Slot *slot, const GPtrArray *tests, void *monitors)
{
    input_monitor_on_request(&((Monitors *)monitors)->inputs, slot, tests);
}

static void on_answer(const Slot *slot, void *monitors)
{
    input_monitor_on_answer(&((Monitors *)monitors)->inputs, slot);
}

static bool owns_output(const PlannedSuite *planned, void *monitors)
{
    return claims_own_output(&((Monitors *)monitors)->claims, planned);
}

static void add_hints(const Slot *slot, GString *message, void *monitors)
{
    claims_add_hints(&((Monitors *)monitors)->claims, slot, message);
}

SlotListener monitors_listener(Monitors *monitors)
{
    return (SlotListener){on_host_changed,  take_coverage, on_request, on_answer, on_claim,
                          on_process_ended, owns_output,   add_hints,  monitors};
}

void monitors_start(Monitors *monitors, const SlotPool *pool)
{
    *monitors =
        (Monitors){usage_monitor_make(pool), {&monitors->usage}, binaries_watch(pool->plan),
                   servers_watch(),          claims_watch(pool), coverage_monitor_make(pool->plan),
                   input_monitor_make(pool)};
}

void monitors_observe_claims(Monitors *monitors, ClaimObserver observer)
{
    monitors->observer = observer;
}

void monitors_finish(Monitors *monitors, bool has_run_tests)
{
    if (monitors->usage.pool != NULL) {
        binaries_finish(&monitors->binaries);
        input_monitor_finish(&monitors->inputs);
    }
    if (has_run_tests)
        coverage_monitor_finish(&monitors->coverage);
}

void monitors_clear(Monitors *monitors)
{
    if (monitors->usage.pool == NULL)
        return;
    usage_monitor_clear(&monitors->usage);
    binaries_clear(&monitors->binaries);
    servers_clear(&monitors->servers);
    claims_clear(&monitors->claims);
    coverage_monitor_clear(&monitors->coverage);
    input_monitor_clear(&monitors->inputs);
}
