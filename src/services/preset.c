#include "services/preset.h"

#include "base/collections.h"
#include "base/files.h"
#include "services/preset_rules.h"

#include <string.h>

static const PresetRules *rules_of(const ServiceConfig *config)
{
    static const PresetRules *const all[] = {[PRESET_DISPLAY] = &display_preset,
                                             [PRESET_POSTGRES] = &postgres_preset,
                                             [PRESET_REDIS] = &redis_preset,
                                             [PRESET_NONE] = &command_preset};
    return config->server != NULL ? &database_preset : all[config->preset];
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

static bool check_surroundings(const ServiceConfig *config, GError **error)
{
    g_auto(GStrv) names = service_inherited_names(config);
    for (char **name = names; *name != NULL; name++)
        if (g_getenv(*name) == NULL)
            return fail(error, EXIT_SETUP, "it uses {env.%s}, so set that variable for lanes",
                        *name);
    if (config->work_folder == NULL || strchr(config->work_folder, '{') != NULL)
        return true;
    g_autofree char *folder = entry_path(config->work_folder, config->folder);
    g_autofree char *shown = path_for_display(folder);
    return g_file_test(folder, G_FILE_TEST_IS_DIR) ||
           fail(error, EXIT_SETUP,
                "there is no folder %s; correct `folder`, which is relative to lanes.ini", shown);
}

bool preset_check_programs(const ServiceConfig *config, GError **error)
{
    const PresetRules *rules = rules_of(config);
    if ((rules->check_programs == NULL || rules->check_programs(config, error)) &&
        check_surroundings(config, error))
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

char *preset_connection_string(const ServiceConfig *config, const Placement *placement)
{
    const PresetRules *rules = rules_of(config);
    if (config->connection != NULL)
        return config->connection[0] != '\0'
                   ? placement_expand_text(config->connection, config, placement)
                   : NULL;
    return rules->connection_string != NULL ? rules->connection_string(config, placement->port)
                                            : NULL;
}

void preset_add_guards(const ServiceConfig *config, GStrvBuilder *reserved, GArray *mounts)
{
    /* A container that cannot move is itself on the machine's port. */
    bool is_on_machine = service_is_outside(config) && service_has_fixed_port(config);
    if (config->port != 0 && !is_on_machine)
        strv_add_printf(reserved, "%d", config->port);
    if (rules_of(config)->add_guards != NULL)
        rules_of(config)->add_guards(config, reserved, mounts);
}
