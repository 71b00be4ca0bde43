#include "run/slot/environment.h"

#include "base/collections.h"
#include "base/text.h"
#include "config/placeholders.h"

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

char **environment_of_slot(const Slot *slot)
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
    for (size_t i = 0; !slot->work.options.is_outside && i < config->services->len; i++)
        preset_add_removals(config->services->pdata[i], variables);
    for (size_t i = 0; i < slot->services->len; i++) {
        const SlotService *entry = slot_service(slot, i);
        preset_add_variables(entry->config, &entry->placement, variables);
    }
    for (char **pair = config->variables; pair != NULL && *pair != NULL; pair++) {
        g_autofree char *filled =
            placeholders_expand(*pair, &(Placeholders){slot->number, config->folder});
        g_strv_builder_add(variables, filled);
    }
    g_strv_builder_addv(variables, (const char **)slot->info->request->variables);
    strv_add_printf(variables, "LANES_LANE=%d", slot->number);
    strv_add_printf(variables, "LANES_RUN=%s", slot->info->id);
    strv_add_printf(variables, "LANES_ARTIFACTS=%s/artifacts", slot->folder);
    strv_add_printf(variables, "LANES_STEPS=%s", step_pipe_path(slot->steps));
    return g_strv_builder_end(variables);
}
