/* A service that is a database of the lane's own, on a server that all lanes share. */
#include "base/collections.h"
#include "services/preset_rules.h"

static void await_server(StartPlan *plan)
{
    if (plan->config->ready_argv == NULL)
        return;
    Stage *stage =
        start_plan_add_user_command(plan, READY_COMMAND, "server", (char *[]){"true", NULL});
    stage->probe = start_plan_expand(plan, plan->config->ready_argv);
    stage->may_exit = true;
}

static void prepare(StartPlan *plan)
{
    await_server(plan);
    start_plan_add_user_command(plan, READY_EXITED, "prepare", plan->config->prepare_argv);
}

static void start(StartPlan *plan)
{
    await_server(plan);
    start_plan_add_user_command(plan, READY_EXITED, "create", plan->config->argv);
}

static void add_variables(const ServiceConfig *config, const Placement *placement,
                          GStrvBuilder *variables)
{
    g_autofree char *variable = service_variable(config, "DATABASE");
    g_autofree char *name = service_database_name(config, placement->run, placement->lane);
    strv_add_printf(variables, "%s=%s", variable, name);
}

const PresetRules database_preset = {
    .start = start, .prepare = prepare, .add_variables = add_variables};
