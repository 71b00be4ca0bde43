#include "run/plan/needs.h"

#include "base/collections.h"
#include "base/text.h"
#include "config/connection_string.h"
#include "lane/net/reservations.h"
#include "run/plan/suite_names.h"
#include "schedule/units.h"
#include "services/preset.h"

#define MAX_DISPLAYS 4

static bool selects_any(const Filter *filter, const GPtrArray *tests)
{
    for (size_t i = 0; filter != NULL && i < tests->len; i++)
        if (filter_matches(filter, tests->pdata[i]))
            return true;
    return filter == NULL;
}

uint64_t needs_services_of_suite(const Plan *plan, const PlannedSuite *planned)
{
    const Config *config = plan->info->config;
    uint64_t own = 0;
    for (unsigned i = 0; i < config->services->len; i++)
        if (suite_is_among(config, planned->suite,
                           ((ServiceConfig *)config->services->pdata[i])->suites))
            own |= needs_bit(i);
    return own;
}

/* What the suite's units need if the filters match. */
static Needs needs_of_suite(const Plan *plan, const PlannedSuite *planned)
{
    const Config *config = plan->info->config;
    Needs needs = {needs_services_of_suite(plan, planned)};
    for (unsigned i = 0; i < config->resources->len; i++)
        if (suite_is_among(config, planned->suite, ((Rule *)config->resources->pdata[i])->suites))
            needs.resources |= needs_bit(i);
    return needs;
}

bool needs_may_apply(const Plan *plan, const PlannedSuite *planned)
{
    Needs needs = needs_of_suite(plan, planned);
    return (needs.services | needs.resources) != 0;
}

/* Of ServiceConfig. */
static GPtrArray *services_for_each_test(const Plan *plan, uint64_t among)
{
    const GPtrArray *services = plan->info->config->services;
    GPtrArray *found = g_ptr_array_new();
    for (unsigned i = 0; i < services->len; i++)
        if ((among & needs_bit(i)) != 0 && ((ServiceConfig *)services->pdata[i])->is_per_test)
            g_ptr_array_add(found, services->pdata[i]);
    return found;
}

static bool is_served_alone(const Test *test, void *services)
{
    for (EACH(const ServiceConfig, service, services))
        if (service->filter == NULL || filter_matches(service->filter, test))
            return true;
    return false;
}

void needs_split_units(const Plan *plan, const PlannedSuite *planned, GPtrArray *units)
{
    g_autoptr(GPtrArray) services =
        services_for_each_test(plan, needs_services_of_suite(plan, planned));
    if (services->len > 0)
        units_split_off_methods(units, is_served_alone, services);
}

bool needs_single_out_tests(const Plan *plan, const PlannedSuite *planned, uint64_t services)
{
    g_autoptr(GPtrArray) fresh = services_for_each_test(plan, services);
    return fresh->len > 0 && planned->catalog->rules->whole_source == NULL;
}

GPtrArray *needs_divide(const Plan *plan, uint64_t services, const GPtrArray *tests)
{
    g_autoptr(GPtrArray) fresh = services_for_each_test(plan, services);
    return units_single_out(tests, is_served_alone, fresh);
}

static NetworkMode network_of(const Plan *plan, const Unit *unit)
{
    const Config *config = plan->info->config;
    for (EACH(const Rule, rule, config->networks))
        if (selects_any(rule->filter, unit->tests))
            return rule->network;
    return plan_suite_of(plan, unit->suite)->network;
}

static bool is_plain_by_refusal(Isolation isolation)
{
    return isolation.kind == LANE_PLAIN && isolation.is_refused;
}

bool needs_usual_port(const ServiceConfig *service, Isolation isolation)
{
    return service_has_fixed_port(service) ||
           (is_plain_by_refusal(isolation) && service->port != 0 && !service_tells_port(service));
}

bool needs_other_port(const ServiceConfig *service, Isolation isolation)
{
    return is_plain_by_refusal(isolation) && service_tells_port(service) &&
           port_is_taken(service->port);
}

static Needs needs_of(const Plan *plan, const Unit *unit, Needs of_suite)
{
    const Config *config = plan->info->config;
    Needs needs = {.network = plan->isolation.kind != LANE_PLAIN
                                  ? network_of(plan, unit)
                                  : (NetworkMode)plan->info->settings->network};
    /* Whoever sets -j for the rest of a run has not said that these can share ports. */
    if (needs.network == NETWORK_HOST && !plan->isolation.shares_network)
        needs.resources |= needs_bit(RESOURCE_HOST_NETWORK);
    for (unsigned i = 0; i < config->resources->len; i++)
        if ((of_suite.resources & needs_bit(i)) != 0 &&
            selects_any(((Rule *)config->resources->pdata[i])->filter, unit->tests))
            needs.resources |= needs_bit(i);
    for (unsigned i = 0; i < config->services->len; i++) {
        const ServiceConfig *service = config->services->pdata[i];
        if ((of_suite.services & needs_bit(i)) == 0 || !selects_any(service->filter, unit->tests))
            continue;
        needs.services |= needs_bit(i);
        needs.singly |= service->is_per_unit || service->resets;
        if (service->preset == PRESET_DISPLAY && plan->is_auto)
            needs.resources |= needs_bit(RESOURCE_DISPLAYS);
        if ((plan->isolation.shares_network || service_is_outside(service)) &&
            needs_usual_port(service, plan->isolation))
            needs.resources |= needs_bit(RESOURCE_FIXED_PORT + i);
    }
    return needs;
}

bool needs_are_exclusive(const Config *config, uint64_t resources)
{
    const GPtrArray *rules = config->resources;
    for (unsigned i = 0; i < rules->len; i++)
        if ((resources & needs_bit(i)) != 0 && ((Rule *)rules->pdata[i])->is_exclusive)
            return true;
    return false;
}

/* `lanes exec` has no suite, and every service. */
static bool is_for_run(const Plan *plan, char *const *suites)
{
    for (EACH(const PlannedSuite, planned, plan->suites))
        if (suite_is_among(plan->info->config, planned->suite, suites))
            return true;
    return plan->suites->len == 0;
}

bool needs_check_ports(const Plan *plan, Isolation isolation, GError **error)
{
    for (EACH(const ServiceConfig, service, plan->info->config->services))
        if (service->port != 0 && is_for_run(plan, service->suites) &&
            port_is_taken(service->port) && !needs_other_port(service, isolation))
            return fail(error, EXIT_SETUP,
                        "port %d of [service %s] is in use on this machine, and tests that share "
                        "the machine's network could reach that server instead. Stop it, or give "
                        "the lanes their own network (`lanes doctor`)%s",
                        service->port, service->name,
                        is_plain_by_refusal(isolation) ? ". Or tell the tests its address, in an "
                                                         "env.NAME of the service with {port} in it"
                                                       : "");
    return true;
}

/* With named targets, a filter may well be meant for the others. */
static void mention_if_idle(const Plan *plan, const char *kind, const char *name,
                            const Filter *filter, char *const *suites)
{
    bool is_used = plan->info->request->targets[0] != NULL;
    for (EACH(const PlannedSuite, planned, plan->suites))
        is_used = is_used || (suite_is_among(plan->info->config, planned->suite, suites) &&
                              selects_any(filter, planned->catalog->tests));
    if (!is_used)
        recorder_warn(plan->recorder, "section-unmatched", "the %s of [%s %s] matches no test",
                      is_for_run(plan, suites) ? "filter" : "suite", kind, name);
}

void needs_mention_idle(const Plan *plan, const char *kind, const GPtrArray *rules)
{
    for (EACH(Rule, rule, rules))
        mention_if_idle(plan, kind, rule->name, rule->filter, rule->suites);
}

static void mention_limits(const Plan *plan, unsigned index)
{
    const ServiceConfig *service = plan->info->config->services->pdata[index];
    g_autofree char *connection = preset_connection_string(service, &(Placement){.run = ""});
    if (service->preset == PRESET_REDIS && service->connection == NULL && connection == NULL)
        recorder_warn(plan->recorder, "no-connection-string",
                      "tests get no " CONNECTION_PREFIX "%s, as StackExchange.Redis cannot read a "
                      "password with a comma, or with a blank at either end. Change `password`, "
                      "or write `connection = none`.",
                      service->name);
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        const char *source = planned->catalog->rules->whole_source;
        const Unit *only = planned->units->len > 0 ? planned->units->pdata[0] : NULL;
        if (service->is_per_test && source != NULL && only != NULL && only->tests->len > 1 &&
            (only->needs.services & needs_bit(index)) != 0)
            recorder_warn(plan->recorder, "service-not-per-test",
                          "[service %s] starts once for all of %s, which runs in one request "
                          "because of %s",
                          service->name, planned->suite->label, source);
    }
}

static bool check_reach(const Plan *plan, Needs needs, GError **error)
{
    const GPtrArray *services = plan->info->config->services;
    for (unsigned i = 0; needs.network == NETWORK_LOOPBACK && i < services->len; i++) {
        const ServiceConfig *service = services->pdata[i];
        bool has_port = service->server != NULL ? service->server[0] != '/' : service->port != 0;
        if ((needs.services & needs_bit(i)) != 0 && service_is_outside(service) && has_port &&
            plan->isolation.kind != LANE_PLAIN)
            return fail(error, EXIT_USAGE,
                        "[service %s] is outside the lanes, where tests on the network `loopback` "
                        "cannot reach it. Give them the network `auto`, or keep the service from "
                        "them with `suite` or `filter`",
                        service->name);
    }
    return true;
}

static bool check_service(Plan *plan, unsigned index, const Needs *all, GError **error)
{
    const ServiceConfig *service = plan->info->config->services->pdata[index];
    mention_if_idle(plan, "service", service->name, service->filter, service->suites);
    if ((all->services & needs_bit(index)) == 0)
        return true;
    mention_limits(plan, index);
    if (service->preset == PRESET_DISPLAY && plan->info->settings->jobs == JOBS_AUTO &&
        plan->info->request->replay == NULL && !plan->is_auto)
        plan_narrow(plan, needs_limit(plan->info, RESOURCE_DISPLAYS));
    if ((all->resources & needs_bit(RESOURCE_FIXED_PORT + index)) != 0 && plan->width > 1)
        recorder_warn(
            plan->recorder, "fixed-port",
            "[service %s] has one port on the machine's network, so one lane at a time uses "
            "it. With {port} in %s, each lane would get another.",
            service->name,
            service_has_fixed_port(service) && !is_plain_by_refusal(plan->isolation)
                ? "its command"
                : "an env.NAME that tells the tests its address");
    return !run_executes_tests(plan->info) || preset_check_programs(service, error);
}

bool needs_assign(Plan *plan, GError **error)
{
    const Config *config = plan->info->config;
    Needs all = {0};
    if (!suite_names_check(plan, error))
        return false;
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        Needs of_suite = needs_of_suite(plan, planned);
        g_autoptr(GPtrArray) units = g_ptr_array_new();
        g_ptr_array_extend(units, planned->units, NULL, NULL);
        if (planned->is_quick)
            g_ptr_array_extend(units, planned->whole, NULL, NULL);
        for (EACH(Unit, unit, units)) {
            unit->needs = needs_of(plan, unit, of_suite);
            if (run_executes_tests(plan->info) && !check_reach(plan, unit->needs, error))
                return false;
            bool is_exclusive = needs_are_exclusive(config, unit->needs.resources);
            unit->alone |= is_exclusive;
            unit->needs.singly |= is_exclusive;
            all.services |= unit->needs.services;
            all.resources |= unit->needs.resources;
        }
    }
    needs_mention_idle(plan, "timeout", config->timeouts);
    needs_mention_idle(plan, "resource", config->resources);
    needs_mention_idle(plan, "network", config->networks);
    for (unsigned i = 0; i < config->services->len; i++)
        if (!check_service(plan, i, &all, error))
            return false;
    return (all.resources & needs_bit(RESOURCE_HOST_NETWORK)) == 0 ||
           needs_check_ports(plan, plan->isolation, error);
}

int needs_limit(const RunInfo *info, unsigned resource)
{
    /* Software rendering starves on a small machine. */
    if (resource == RESOURCE_DISPLAYS)
        return CLAMP(info->cores / 2, 1, MAX_DISPLAYS);
    const GPtrArray *rules = info->config->resources;
    return resource < rules->len ? ((Rule *)rules->pdata[resource])->limit : 1;
}

char *needs_describe_limit(const RunInfo *info, unsigned resource)
{
    const GPtrArray *rules = info->config->resources;
    int lanes = needs_limit(info, resource);
    if (resource < rules->len)
        return g_strdup_printf("[resource %s] allows %d lane%s",
                               ((Rule *)rules->pdata[resource])->name, lanes, text_plural(lanes));
    if (resource == RESOURCE_DISPLAYS)
        return g_strdup_printf("only %d lane%s may have a display; -j N allows more", lanes,
                               text_plural(lanes));
    return g_strdup("one lane at a time may use the machine's network");
}
