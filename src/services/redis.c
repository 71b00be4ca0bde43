/* use = redis. */
#include "base/collections.h"
#include "config/connection_string.h"
#include "services/preset_rules.h"

/* With a rule for saving, the server also saves as it stops. */
static void add_server(StartPlan *plan, const char *save)
{
    const char *password = plan->config->password;
    g_autofree char *port = g_strdup_printf("%d", plan->placement->port);
    start_plan_add(plan, READY_PRINTED,
                   KEYS("redis-server", "--port", port, "--bind", "127.0.0.1", "-::1", "--save",
                        save, password != NULL ? "--requirepass" : NULL, password))
        ->text = "Ready to accept connections";
}

static void start(StartPlan *plan)
{
    add_server(plan, "");
}

static void prepare(StartPlan *plan)
{
    add_server(plan, "999999 1");
    start_plan_add_user_command(plan, READY_EXITED, "prepare", plan->config->prepare_argv);
}

static bool check_programs(const ServiceConfig *config, GError **error)
{
    return require_program("redis-server", "redis-server", error);
}

static void add_removals(GStrvBuilder *variables)
{
    g_strv_builder_add(variables, "REDISCLI_AUTH");
}

static void add_variables(const ServiceConfig *config, const Placement *placement,
                          GStrvBuilder *variables)
{
    if (config->password == NULL) {
        strv_add_printf(variables, "REDIS_URL=redis://localhost:%d", placement->port);
        return;
    }
    g_autofree char *escaped = g_uri_escape_string(config->password, NULL, false);
    strv_add_printf(variables, "REDIS_URL=redis://default:%s@localhost:%d", escaped,
                    placement->port);
    strv_add_printf(variables, "REDISCLI_AUTH=%s", config->password);
}

static char *connection_string(const ServiceConfig *config, int port)
{
    return connection_string_for_redis(port, config->password);
}

static void add_guards(const ServiceConfig *config, GStrvBuilder *reserved, GArray *mounts)
{
    mounts_add(mounts, MOUNT_HIDDEN, "/var/run/redis", NULL);
}

const PresetRules redis_preset = {.start = start,
                                  .prepare = prepare,
                                  .check_programs = check_programs,
                                  .add_removals = add_removals,
                                  .add_variables = add_variables,
                                  .connection_string = connection_string,
                                  .add_guards = add_guards};
