#include "services/start_plan.h"

#include "base/collections.h"
#include "base/text.h"
#include "config/placeholders.h"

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

void placement_expand(GStrvBuilder *list, char **words, const ServiceConfig *config,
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
    placement_expand(words, argv, plan->config, plan->placement);
    return g_strv_builder_end(words);
}

void start_plan_add_user_command(StartPlan *plan, Readiness readiness, char **command)
{
    if (command == NULL)
        return;
    g_auto(GStrv) argv = start_plan_expand(plan, command);
    Stage *stage = start_plan_add(plan, readiness, (const char *const *)argv);
    text_set(&stage->folder, plan->config->folder);
}

bool require_program(const char *program, const char *package, GError **error)
{
    g_autofree char *path = g_find_program_in_path(program);
    return path != NULL ||
           fail(error, EXIT_SETUP,
                "%s is not installed; on Debian and Ubuntu: sudo apt-get install %s", program,
                package);
}
