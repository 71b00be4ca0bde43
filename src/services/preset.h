/* What each kind of service has to supply, and what the shared part offers it. */
#pragma once
#include "services/start_plan.h"

/* All but `start` may be NULL. */
typedef struct {
    void (*start)(StartPlan *plan);
    void (*prepare)(StartPlan *plan);
    bool always_prepares;
    bool (*check_programs)(const ServiceConfig *config, GError **error);
    void (*add_removals)(GStrvBuilder *variables);
    void (*add_variables)(const ServiceConfig *config, const Placement *placement,
                          GStrvBuilder *variables);
    void (*add_guards)(const ServiceConfig *config, GStrvBuilder *reserved, GArray *mounts);
} PresetRules;

extern const PresetRules display_preset, postgres_preset, redis_preset, command_preset;

/* Adds a stage that runs in the placement's folder. The result lasts until the next is added. */
Stage *start_plan_add(StartPlan *plan, Readiness readiness, const char *const *argv);

/* Adds a command of the user's, unless it is NULL, to run beside lanes.ini. */
void start_plan_add_user_command(StartPlan *plan, Readiness readiness, char **command);

/* A user's command with its placeholders filled in. */
char **start_plan_expand(const StartPlan *plan, char **argv);

/* `package` is Debian's, or NULL when unknown. */
bool require_program(const char *program, const char *package, GError **error);

void add_printf(GStrvBuilder *list, const char *format, ...) G_GNUC_PRINTF(2, 3);
