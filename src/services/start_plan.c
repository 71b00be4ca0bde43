#include "services/start_plan.h"

#include "base/collections.h"
#include "config/placeholders.h"

#include <unistd.h>

static void stage_clear(void *data)
{
    Stage *stage = data;
    g_strfreev(stage->argv);
    g_strfreev(stage->probe);
    g_free(stage->folder);
}

StartPlan start_plan_new(const ServiceConfig *config, const Placement *placement)
{
    return (StartPlan){config, placement, array_new(sizeof(Stage), stage_clear)};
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

char *placement_expand_text(const char *text, const ServiceConfig *config,
                            const Placement *placement)
{
    g_autofree char *database = config->server != NULL
                                    ? service_database_name(config, placement->run, placement->lane)
                                : config->preset == PRESET_POSTGRES ? g_strdup(config->database)
                                                                    : NULL;
    return placeholders_expand(text, &(Placeholders){placement->lane, config->folder,
                                                     placement->run, placement->port,
                                                     placement->folder, database, environ});
}

char *placement_work_folder(const ServiceConfig *config, const Placement *placement)
{
    if (config->work_folder == NULL)
        return g_strdup(config->folder);
    g_autofree char *path = placement_expand_text(config->work_folder, config, placement);
    return entry_path(path, config->folder);
}

void placement_expand(GStrvBuilder *list, char **words, const ServiceConfig *config,
                      const Placement *placement)
{
    for (; *words != NULL; words++) {
        g_autofree char *word = placement_expand_text(*words, config, placement);
        g_strv_builder_add(list, word);
    }
}

char **start_plan_expand(const StartPlan *plan, char **argv)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    placement_expand(words, argv, plan->config, plan->placement);
    return g_strv_builder_end(words);
}

Stage *start_plan_add_user_command(StartPlan *plan, Readiness readiness, const char *role,
                                   char **command)
{
    if (command == NULL)
        return NULL;
    g_auto(GStrv) argv = start_plan_expand(plan, command);
    Stage *stage = start_plan_add(plan, readiness, (const char *const *)argv);
    g_free(stage->folder);
    stage->folder = placement_work_folder(plan->config, plan->placement);
    stage->role = role;
    return stage;
}

bool require_program(const char *program, const char *package, GError **error)
{
    g_autofree char *path = g_find_program_in_path(program);
    return path != NULL ||
           fail(error, EXIT_SETUP,
                "%s is not installed; on Debian and Ubuntu: sudo apt-get install %s", program,
                package);
}
