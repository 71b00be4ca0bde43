#include "run/needs.h"

#include "lane/net/reservations.h"
#include "run/governor.h"
#include "services/preset.h"

#define MAX_DISPLAYS 4

static bool selects_any(const Filter *filter, const GPtrArray *tests)
{
    for (size_t i = 0; filter != NULL && i < tests->len; i++)
        if (filter_matches(filter, tests->pdata[i]))
            return true;
    return filter == NULL;
}

static NetworkMode network_of(const Run *run, const Unit *unit)
{
    const Config *config = run->request->config;
    for (size_t i = 0; i < config->networks->len; i++) {
        const Rule *rule = config->networks->pdata[i];
        if (selects_any(rule->filter, unit->tests))
            return rule->network;
    }
    return subject_of(run, unit->suite)->network;
}

static Needs needs_of(const Run *run, const Unit *unit)
{
    const Config *config = run->request->config;
    Needs needs = {.network =
                       run->isolated ? network_of(run, unit) : (NetworkMode)run->settings->network};
    /* Whoever sets -j for the rest of a run has not said that these can share ports. */
    if (needs.network == NETWORK_HOST && !run_shares_network(run))
        needs.resources |= needs_bit(RESOURCE_HOST_NETWORK);
    for (unsigned i = 0; i < config->resources->len; i++)
        if (selects_any(((Rule *)config->resources->pdata[i])->filter, unit->tests))
            needs.resources |= needs_bit(i);
    for (unsigned i = 0; i < config->services->len; i++) {
        const ServiceConfig *service = config->services->pdata[i];
        if (!selects_any(service->filter, unit->tests))
            continue;
        needs.services |= needs_bit(i);
        needs.singly |= service->is_per_unit || service->resets;
        if (service->preset == PRESET_DISPLAY && governor_is_auto(run))
            needs.resources |= needs_bit(RESOURCE_DISPLAYS);
        if (run_shares_network(run) && service_has_fixed_port(service))
            needs.resources |= needs_bit(RESOURCE_FIXED_PORT + i);
    }
    return needs;
}

bool needs_are_exclusive(const Run *run, uint64_t resources)
{
    const GPtrArray *rules = run->request->config->resources;
    for (unsigned i = 0; i < rules->len; i++)
        if ((resources & needs_bit(i)) != 0 && ((Rule *)rules->pdata[i])->is_exclusive)
            return true;
    return false;
}

bool needs_check_ports(const Run *run, GError **error)
{
    const GPtrArray *services = run->request->config->services;
    for (size_t i = 0; i < services->len; i++) {
        const ServiceConfig *service = services->pdata[i];
        if (service->port != 0 && port_is_taken(service->port))
            return fail(error, EXIT_SETUP,
                        "port %d of [service %s] is in use on this machine, and tests that share "
                        "the machine's network could reach that server instead. Stop it, or give "
                        "the lanes their own network (`lanes doctor`)",
                        service->port, service->name);
    }
    return true;
}

/* With named targets, a filter may well be meant for the others. */
static void mention_if_idle(Run *run, const char *kind, const char *name, const Filter *filter)
{
    bool is_used = run->request->targets[0] != NULL;
    for (size_t i = 0; !is_used && i < run->subjects->len; i++)
        is_used = selects_any(filter, ((Subject *)run->subjects->pdata[i])->catalog->tests);
    if (!is_used)
        run_notice(run, NOTICE_WARNING, "section-unmatched",
                   "the filter of [%s %s] matches no test", kind, name);
}

void needs_mention_idle(Run *run, const char *kind, const GPtrArray *rules)
{
    for (size_t i = 0; i < rules->len; i++)
        mention_if_idle(run, kind, ((Rule *)rules->pdata[i])->name,
                        ((Rule *)rules->pdata[i])->filter);
}

static bool check_service(Run *run, unsigned index, const Needs *all, GError **error)
{
    const ServiceConfig *service = run->request->config->services->pdata[index];
    mention_if_idle(run, "service", service->name, service->filter);
    if ((all->services & needs_bit(index)) == 0)
        return true;
    /* Software rendering starves on a small machine. */
    run->display_limit = CLAMP(run->cores / 2, 1, MAX_DISPLAYS);
    if (service->preset == PRESET_DISPLAY && run->settings->jobs == JOBS_AUTO &&
        run->request->replay == NULL && !governor_is_auto(run))
        run->width = MIN(run->width, run->display_limit);
    if ((all->resources & needs_bit(RESOURCE_FIXED_PORT + index)) != 0 && run->width > 1)
        run_notice(run, NOTICE_WARNING, "fixed-port",
                   "[service %s] has one port on the machine's network, so one lane at a time uses "
                   "it. With {port} in its command, each lane would get another.",
                   service->name);
    return run->results == NULL || preset_check_programs(service, error);
}

bool needs_assign(Run *run, GError **error)
{
    const Config *config = run->request->config;
    Needs all = {0};
    for (size_t s = 0; s < run->subjects->len; s++) {
        const Subject *subject = run->subjects->pdata[s];
        g_autoptr(GPtrArray) units = g_ptr_array_new();
        g_ptr_array_extend(units, subject->units, NULL, NULL);
        if (subject->is_express)
            g_ptr_array_extend(units, subject->whole, NULL, NULL);
        for (size_t i = 0; i < units->len; i++) {
            Unit *unit = units->pdata[i];
            unit->needs = needs_of(run, unit);
            bool is_exclusive = needs_are_exclusive(run, unit->needs.resources);
            unit->alone |= is_exclusive;
            unit->needs.singly |= is_exclusive;
            all.services |= unit->needs.services;
            all.resources |= unit->needs.resources;
        }
    }
    needs_mention_idle(run, "timeout", config->timeouts);
    needs_mention_idle(run, "resource", config->resources);
    needs_mention_idle(run, "network", config->networks);
    for (unsigned i = 0; i < config->services->len; i++)
        if (!check_service(run, i, &all, error))
            return false;
    return (all.resources & needs_bit(RESOURCE_HOST_NETWORK)) == 0 || needs_check_ports(run, error);
}

void needs_limit(const Run *run)
{
    const GPtrArray *resources = run->request->config->resources;
    for (unsigned i = 0; i < resources->len; i++)
        scheduler_limit(run->scheduler, i, ((Rule *)resources->pdata[i])->limit);
    scheduler_limit(run->scheduler, RESOURCE_DISPLAYS, run->display_limit);
}
