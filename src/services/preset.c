#include "services/preset.h"

#include "base/collections.h"
#include "services/preset_rules.h"

static const PresetRules *rules_of(const ServiceConfig *config)
{
    static const PresetRules *const all[] = {[PRESET_DISPLAY] = &display_preset,
                                             [PRESET_POSTGRES] = &postgres_preset,
                                             [PRESET_REDIS] = &redis_preset,
                                             [PRESET_NONE] = &command_preset};
    return all[config->preset];
}

StartPlan preset_plan_start(const ServiceConfig *config, const Placement *placement,
                            const char *original)
{
    StartPlan plan = start_plan_new(config, placement);
    g_autofree char *contents = g_strconcat(original, "/.", NULL);
    if (original != NULL)
        start_plan_add(&plan, READY_EXITED, KEYS("cp", "-af", contents, "."));
    rules_of(config)->start(&plan);
    return plan;
}

StartPlan preset_plan_prepare(const ServiceConfig *config, const Placement *placement)
{
    StartPlan plan = start_plan_new(config, placement);
    rules_of(config)->prepare(&plan);
    return plan;
}

bool preset_needs_preparing(const ServiceConfig *config)
{
    return config->prepare_argv != NULL || rules_of(config)->always_prepares;
}

bool preset_check_programs(const ServiceConfig *config, GError **error)
{
    const PresetRules *rules = rules_of(config);
    if (rules->check_programs == NULL || rules->check_programs(config, error))
        return true;
    g_prefix_error(error, "[service %s] cannot start: ", config->name);
    return false;
}

bool preset_check_defaults(Preset preset, GError **error)
{
    ServiceConfig usual = {(char *)preset_names[preset], .preset = preset,
                           .manager = (char *[]){"openbox", NULL}};
    return preset_check_programs(&usual, error);
}

void preset_add_removals(const ServiceConfig *config, GStrvBuilder *variables)
{
    if (rules_of(config)->add_removals != NULL)
        rules_of(config)->add_removals(variables);
}

void preset_add_variables(const ServiceConfig *config, const Placement *placement,
                          GStrvBuilder *variables)
{
    g_autofree char *port = service_variable(config, "PORT");
    g_autofree char *folder = service_variable(config, "DATA");
    if (config->port != 0)
        strv_add_printf(variables, "%s=%d", port, placement->port);
    strv_add_printf(variables, "%s=%s", folder, placement->folder);
    if (rules_of(config)->add_variables != NULL)
        rules_of(config)->add_variables(config, placement, variables);
    placement_expand(variables, config->variables, config, placement);
}

void preset_add_guards(const ServiceConfig *config, GStrvBuilder *reserved, GArray *mounts)
{
    if (config->port != 0)
        strv_add_printf(reserved, "%d", config->port);
    if (rules_of(config)->add_guards != NULL)
        rules_of(config)->add_guards(config, reserved, mounts);
}
