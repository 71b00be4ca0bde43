#include "run/batch/discovery.h"

#include "base/collections.h"
#include "base/hash.h"
#include "base/text.h"
#include "drivers/coverage/output_copy.h"
#include "drivers/declared_tests.h"
#include "run/monitor/binaries.h"
#include "run/plan/affected.h"
#include "run/plan/quick_suite.h"
#include "run/slot/hosts.h"
#include "run/slot/lanes.h"

#define ALLOWANCE_USEC (30 * G_TIME_SPAN_SECOND)
#define MAX_WARNINGS 10

struct Discovery {
    Slot *slot;
    PlannedSuite *planned;
    HostMode mode;
    Host *host; /* while it answers */
    int64_t asked_at, usec;
    int warnings;
};

Discovery *discovery_new(Slot *slot, PlannedSuite *planned)
{
    return NEW(Discovery, slot, planned, HOST_MODE_ROWS);
}

void discovery_free(Discovery *discovery)
{
    if (discovery->host != NULL)
        host_detach(discovery->host);
    g_free(discovery);
}

static void on_logged(const char *text, bool is_error, void *data)
{
    Discovery *discovery = data;
    if (is_error)
        g_string_append_printf(discovery->planned->discovery_errors, "%s\n", text);
    else if (discovery->mode == HOST_MODE_ROWS && discovery->warnings++ < MAX_WARNINGS)
        recorder_warn(discovery->slot->recorder, "discovery", "%s: %s",
                      discovery->planned->suite->label, text);
}

static bool give_up(Discovery *discovery, const char *what, const char *details)
{
    g_autofree char *rest = g_strstrip(g_strdup(details != NULL ? details : ""));
    g_autoptr(GError) error = NULL;
    fail(&error, EXIT_SETUP, "cannot find the tests of %s%s%s%s", discovery->planned->suite->label,
         what, rest[0] != '\0' ? ":\n" : "", rest);
    stop_fail(discovery->slot->recorder->stop, error);
    return true;
}

static bool ask(Discovery *discovery)
{
    static const HostListener listener = {.logged = on_logged};
    Slot *slot = discovery->slot;
    g_autoptr(GError) error = NULL;
    if (slot_open_lane(slot, &error))
        discovery->host = hosts_acquire(slot, discovery->planned, discovery->mode, true, &error);
    if (error != NULL) {
        stop_fail(slot->recorder->stop, error);
        return true;
    }
    if (discovery->host != NULL) {
        discovery->asked_at = run_now(slot->info);
        hosts_note_request(slot, NULL);
        host_discover(discovery->host, &listener, discovery);
    }
    return false;
}

static void announce(const Plan *plan, PlannedSuite *planned)
{
    planned->binaries = run_executes_tests(plan->info) ? binaries_hash(planned) : 0;
    const Suite *suite = planned->suite;
    g_autofree char *binaries =
        run_executes_tests(plan->info) ? hash_spelled(planned->binaries) : NULL;
    recorder_emit(
        plan->recorder,
        &(Event){EVENT_SUITE_FOUND,
                 .suite_found = {suite->label, suite->name, suite->path, suite->target_framework,
                                 framework_name(suite->framework), protocol_name(suite->protocol),
                                 planned->history_key, suite->project, binaries,
                                 plan_minimum(plan, planned)}});
}

static bool take_answer(Discovery *discovery)
{
    PlannedSuite *planned = discovery->planned;
    const Plan *plan = discovery->slot->pool->plan;
    host_detach(g_steal_pointer(&discovery->host));
    hosts_release(discovery->slot);
    discovery->usec += run_now(plan->info) - discovery->asked_at;
    if (planned->discovery_errors->len > 0 &&
        (planned->catalog->tests->len == 0 || planned->is_quick || !run_executes_tests(plan->info)))
        return give_up(discovery, "", planned->discovery_errors->str);
    if (discovery->mode == HOST_MODE_ROWS) {
        if (planned->is_quick)
            catalog_confirm(planned->catalog);
        else
            catalog_complete(planned->catalog);
        discovery->mode = HOST_MODE_METHODS;
        if (planned->catalog->needs_method_ids && run_executes_tests(plan->info))
            return ask(discovery);
    }
    if (!planned->is_quick) {
        if (!output_copy_is_used(planned->catalog))
            discovery_cache_store(plan, planned, discovery->usec);
        announce(plan, planned);
        if (planned->catalog->tests->len == 0)
            recorder_warn(plan->recorder, "no-tests", "%s has no tests", planned->suite->label);
    }
    return true;
}

bool discovery_is_spared(const Plan *plan, PlannedSuite *planned)
{
    /* Code that no selected test reaches is still in the coverage, as not run. */
    if (planned->catalog->coverage != NULL)
        return false;
    bool may_be_quick = quick_suite_is_allowed(plan, planned);
    bool may_be_left_out = plan->info->settings->filter != NULL && plan->suites->len > 1;
    g_autoptr(CachedDiscovery) cached =
        may_be_quick || may_be_left_out ? discovery_cache_read(plan, planned) : NULL;
    if (cached == NULL)
        return false;
    planned->is_quick = may_be_quick && quick_suite_pays(plan, planned, cached);
    if (!planned->is_quick &&
        !discovery_cache_rules_out(cached, planned->catalog, plan->info->settings->filter))
        return false;
    catalog_restore(planned->catalog, cached->tests);
    if (planned->is_quick)
        catalog_complete(planned->catalog);
    announce(plan, planned);
    return true;
}

bool discovery_is_recorded(const Plan *plan, PlannedSuite *planned)
{
    g_autoptr(GPtrArray) tests = affected_known_tests(plan, planned);
    if (tests == NULL)
        return false;
    catalog_restore(planned->catalog, tests);
    discovery_skip(plan, planned);
    return true;
}

bool discovery_is_needless(const Plan *plan, const PlannedSuite *planned)
{
    /* The parts of a run have to agree on how many tests there are. */
    return plan->info->purpose == PURPOSE_RUN && !run_is_part(plan->info) &&
           planned->catalog->coverage == NULL && !text_is_blank(plan->info->settings->filter) &&
           declared_tests_are_left_out(planned->catalog, plan->info->settings->filter);
}

void discovery_skip(const Plan *plan, PlannedSuite *planned)
{
    catalog_complete(planned->catalog);
    announce(plan, planned);
}

bool discovery_advance(Discovery *discovery)
{
    if (discovery->host == NULL)
        return ask(discovery);
    if (host_has_answered(discovery->host))
        return take_answer(discovery);

    const Plan *plan = discovery->slot->pool->plan;
    int64_t waited = run_now(plan->info) - discovery->asked_at,
            limit = settings_timeout(plan->info->settings, 0);
    bool overdue = limit > 0 && waited > limit + ALLOWANCE_USEC;
    if (host_state(discovery->host) != HOST_EXITED && !overdue)
        return false;
    g_autofree char *death = host_describe_death(discovery->host);
    g_autofree char *time = text_duration(waited);
    g_autofree char *what =
        death != NULL ? g_strconcat(": its host ", death, NULL)
                      : g_strconcat(": no answer came in ", time, " (see --timeout)", NULL);
    g_autofree char *output = host_output(discovery->host);
    return give_up(discovery, what, output);
}
