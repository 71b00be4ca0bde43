#include "run/watched.h"

#include "base/files.h"
#include "run/plan/needs.h"
#include "run/slot/mounts.h"

static void claim_file(const WatchLink *link, const char *path)
{
    g_autofree char *resolved = path_resolve(path);
    watch_link_claim(link, &(Claim){CLAIM_FILE, resolved});
}

bool watched_begin(Recorder *recorder, const GError *no_rerun)
{
    const RunInfo *info = recorder->info;
    const WatchLink *link = info->request->watcher;
    if (no_rerun != NULL && error_exit_code(no_rerun) == EXIT_NO_TESTS) {
        recorder_inform(recorder, "no-failures", "there is no failure to run again");
        watch_link_say(link, "skipped");
        return false;
    }
    g_autofree char *results = path_resolve(run_results_folder(info));
    watch_link_add_root(link, results, ROOT_IGNORED);
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++) {
        const char *name = info->request->outputs.names[kind];
        g_autofree char *path = name != NULL ? g_canonicalize_filename(name, results) : NULL;
        if (path != NULL)
            claim_file(link, path);
    }
    return true;
}

/* Such a folder has more than output in it. */
static bool holds_sources(const char *folder, const Suite *suite)
{
    g_autofree char *here = path_resolve(".");
    return path_inside(here, folder) != NULL ||
           (suite->project != NULL && path_inside(suite->project, folder) != NULL);
}

static void tell_suite(const RunInfo *info, const Suite *suite)
{
    const WatchLink *link = info->request->watcher;
    bool is_built_here = suite->project != NULL && !info->settings->no_build;
    g_autofree char *sources = is_built_here ? g_path_get_dirname(suite->project) : NULL;
    if (sources != NULL)
        watch_link_add_root(link, sources, ROOT_SOURCES);
    if (suite->protocol != PROTOCOL_COMMAND && !holds_sources(suite->folder, suite))
        watch_link_add_root(link, suite->folder, is_built_here ? ROOT_IGNORED : ROOT_BINARIES);
    if (suite->results_folder != NULL && !holds_sources(suite->results_folder, suite))
        watch_link_add_root(link, suite->results_folder, ROOT_IGNORED);
}

/* One with no filter will be needed by whichever test of its suites a save affects. */
static uint64_t likely_services(const Plan *plan)
{
    const GPtrArray *services = plan->info->config->services;
    uint64_t unfiltered = 0, likely = 0;
    for (unsigned i = 0; i < services->len; i++)
        unfiltered |= ((ServiceConfig *)services->pdata[i])->filter == NULL ? needs_bit(i) : 0;
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        likely |= unfiltered & needs_services_of_suite(plan, planned);
        for (EACH(const Unit, unit, planned->units))
            likely |= unit->needs.services;
    }
    return likely;
}

/* On the machine's network, a service that waits would keep its port from every other run. */
static void tell_warm_spec(const Plan *plan)
{
    const GPtrArray *services = plan->info->config->services;
    if (services->len == 0 || plan->isolation.kind == LANE_PLAIN || plan->isolation.shares_network)
        return;
    WarmSpec spec = {likely_services(plan), .mounts = mounts_of_plan(plan)};
    for (EACH(const ServiceConfig, service, services))
        spec.writes_unseen |= service_is_outside(service);
    warm_spec_send(plan->info->request->watcher->fd, &spec);
    warm_spec_clear(&spec);
}

void watched_tell_plan(const Plan *plan)
{
    if (plan->info->request->watcher == NULL)
        return;
    for (EACH(const PlannedSuite, planned, plan->suites))
        tell_suite(plan->info, planned->suite);
    tell_warm_spec(plan);
}
