#include "run/slot/environment.h"

#include "base/collections.h"
#include "base/text.h"
#include "config/connection_string.h"
#include "config/placeholders.h"
#include "run/plan/needs.h"

#include <unistd.h>

static bool has_proxy(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *lower = g_ascii_strdown(*name, -1);
        if (g_strv_contains(KEYS("http_proxy", "https_proxy", "all_proxy"), lower))
            return true;
    }
    return false;
}

/* A proxy is outside the lane, and would take localhost for the machine. */
static void add_proxy_exceptions(const Slot *slot, GStrvBuilder *variables)
{
    const char *old = g_getenv(g_getenv("no_proxy") != NULL ? "no_proxy" : "NO_PROXY");
    if (slot->pool->isolation.kind == LANE_PLAIN || slot->work.needs.network == NETWORK_HOST ||
        g_strcmp0(old, "*") == 0 || !has_proxy())
        return;
    g_autofree char *list =
        g_strjoin(",", "localhost,127.0.0.1,::1,[::1]", text_is_empty(old) ? NULL : old, NULL);
    strv_add_printf(variables, "no_proxy=%s", list);
    strv_add_printf(variables, "NO_PROXY=%s", list);
}

static bool names_connection(char *const *entries, const char *name)
{
    for (; entries != NULL && *entries != NULL; entries++)
        if (connection_string_is_named(*entries, name))
            return true;
    return false;
}

/* Of two spellings of one name, .NET would take either. `inherited` has those that give way. */
static void add_connection_string(const Slot *slot, const ServiceConfig *service,
                                  const Placement *placement, char *const *inherited,
                                  GStrvBuilder *variables)
{
    g_autofree char *value = preset_connection_string(service, placement);
    if (value == NULL)
        return;
    for (; *inherited != NULL; inherited++)
        if (connection_string_is_named(*inherited, service->name))
            strv_add_printf(variables, "%.*s", (int)strcspn(*inherited, "="), *inherited);
    const Config *config = slot->info->config;
    bool is_given =
        names_connection((char *const *)slot->info->request->variables, service->name) ||
        names_connection(config->variables, service->name);
    for (EACH(const ServiceConfig, other, config->services))
        is_given |= names_connection(other->variables, service->name);
    if (!is_given)
        strv_add_printf(variables, CONNECTION_PREFIX "%s=%s", service->name, value);
}

static void add_services(const Slot *slot, uint64_t own, char **inherited, const Placement *past,
                         GStrvBuilder *variables)
{
    for (unsigned i = 0; i < slot->services->len; i++)
        if ((own & needs_bit(i)) != 0)
            preset_add_removals(slot_service(slot, i)->config, variables);
    for (unsigned i = 0; i < slot->services->len; i++) {
        const SlotService *entry = slot_service(slot, i);
        const Placement *placement = past != NULL ? past : &entry->placement;
        if ((own & needs_bit(i)) == 0)
            continue;
        add_connection_string(slot, entry->config, placement, inherited, variables);
        preset_add_variables(entry->config, placement, variables);
    }
}

/* With the variables of those services. `past` may be NULL. */
static char **make_environment(const Slot *slot, uint64_t services, char **inherited,
                               const Placement *past)
{
    const Config *config = slot->info->config;
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    add_proxy_exceptions(slot, variables);
    const SlotOptions *options = &slot->work.options;
    if (options->is_outside)
        strv_add_printf(variables, "TMPDIR=%s", g_get_tmp_dir());
    /* A pool that adds threads slowly would run one after another the tests that are to overlap. */
    if (options->is_trial && options->threads > 1)
        strv_add_printf(variables, "DOTNET_ThreadPool_ForceMinWorkerThreads=%x",
                        (unsigned)(options->threads + slot->info->cores));
    add_services(slot, services, inherited, past, variables);
    Placeholders values = {past != NULL ? past->lane : slot->number, config->folder,
                           past != NULL ? past->run : slot->info->id};
    for (char **pair = config->variables; pair != NULL && *pair != NULL; pair++) {
        g_autofree char *filled = placeholders_expand(*pair, &values);
        g_strv_builder_add(variables, filled);
    }
    g_strv_builder_addv(variables, (const char **)slot->info->request->variables);
    strv_add_printf(variables, "LANES_LANE=%d", values.lane);
    strv_add_printf(variables, "LANES_RUN=%s", values.run);
    strv_add_printf(variables, "LANES_ARTIFACTS=%s/artifacts", slot->folder);
    strv_add_printf(variables, "LANES_STEPS=%s", step_pipe_path(slot->steps));
    return g_strv_builder_end(variables);
}

char **environment_of_slot(const Slot *slot)
{
    return make_environment(slot, UINT64_MAX, environ, NULL);
}

const char *const *environment_of_hosts(Slot *slot, const PlannedSuite *planned)
{
    if (slot->services->len == 0)
        return (const char *const *)slot->variables;
    if (slot->suite_variables == NULL)
        slot->suite_variables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
    if (!g_hash_table_contains(slot->suite_variables, planned))
        g_hash_table_insert(slot->suite_variables, (void *)planned,
                            make_environment(slot,
                                             needs_services_of_suite(slot->pool->plan, planned),
                                             planned->catalog->given->environment, NULL));
    return g_hash_table_lookup(slot->suite_variables, planned);
}

char **environment_of_outside(const Slot *slot, const Placement *past)
{
    uint64_t outside = 0;
    for (unsigned i = 0; i < slot->services->len; i++)
        outside |= service_is_outside(slot_service(slot, i)->config) ? needs_bit(i) : 0;
    return make_environment(slot, outside, environ, past);
}
