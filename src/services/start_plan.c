#include "config/placeholders.h"
#include "services/preset.h"

static const PresetRules *rules_of(const ServiceConfig *config)
{
    static const PresetRules *const all[] = {[PRESET_DISPLAY] = &display_preset,
                                             [PRESET_POSTGRES] = &postgres_preset,
                                             [PRESET_REDIS] = &redis_preset,
                                             [PRESET_NONE] = &command_preset};
    return all[config->preset];
}

static void stage_clear(void *data)
{
    Stage *stage = data;
    g_strfreev(stage->argv);
    g_strfreev(stage->probe);
    g_free(stage->folder);
}

static StartPlan start_plan_new(const ServiceConfig *config, const Placement *placement)
{
    StartPlan plan = {config, placement, g_array_new(false, false, sizeof(Stage))};
    g_array_set_clear_func(plan.stages, stage_clear);
    return plan;
}

void start_plan_clear(StartPlan *plan)
{
    g_clear_pointer(&plan->stages, g_array_unref);
}

Stage *start_plan_add(StartPlan *plan, Readiness readiness, const char *const *argv)
{
    Stage stage = {g_strdupv((char **)argv), g_strdup(plan->placement->folder), readiness};
    g_array_append_val(plan->stages, stage);
    return &g_array_index(plan->stages, Stage, plan->stages->len - 1);
}

static void add_expanded(GStrvBuilder *list, char **words, const ServiceConfig *config,
                         const Placement *placement)
{
    Placeholders values = {placement->lane, config->folder, placement->port, placement->folder};
    for (; *words != NULL; words++) {
        g_autofree char *word = placeholders_expand(*words, &values);
        g_strv_builder_add(list, word);
    }
}

char **start_plan_expand(const StartPlan *plan, char **argv)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_expanded(words, argv, plan->config, plan->placement);
    return g_strv_builder_end(words);
}

void start_plan_add_user_command(StartPlan *plan, Readiness readiness, char **command)
{
    if (command == NULL)
        return;
    g_auto(GStrv) argv = start_plan_expand(plan, command);
    Stage *stage = start_plan_add(plan, readiness, (const char *const *)argv);
    g_free(stage->folder);
    stage->folder = g_strdup(plan->config->folder);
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

bool require_program(const char *program, const char *package, GError **error)
{
    g_autofree char *path = g_find_program_in_path(program);
    return path != NULL ||
           fail(error, EXIT_SETUP, "%s is not installed%s%s", program,
                package != NULL ? "; on Debian and Ubuntu: sudo apt-get install " : "",
                package != NULL ? package : "");
}

bool preset_check_programs(const ServiceConfig *config, GError **error)
{
    const PresetRules *rules = rules_of(config);
    if (rules->check_programs == NULL || rules->check_programs(config, error))
        return true;
    g_prefix_error(error, "[service %s] cannot start: ", config->name);
    return false;
}

void add_printf(GStrvBuilder *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add(list, text);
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
        add_printf(variables, "%s=%d", port, placement->port);
    add_printf(variables, "%s=%s", folder, placement->folder);
    if (rules_of(config)->add_variables != NULL)
        rules_of(config)->add_variables(config, placement, variables);
    add_expanded(variables, config->variables, config, placement);
}

void preset_add_guards(const ServiceConfig *config, GStrvBuilder *reserved, GArray *mounts)
{
    if (config->port != 0)
        add_printf(reserved, "%d", config->port);
    if (rules_of(config)->add_guards != NULL)
        rules_of(config)->add_guards(config, reserved, mounts);
}

bool preset_check_defaults(Preset preset, GError **error)
{
    ServiceConfig usual = {(char *)preset_names[preset], .preset = preset,
                           .manager = (char *[]){"openbox", NULL}};
    return preset_check_programs(&usual, error);
}
