/* What each kind of service has to supply. */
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
    char *(*connection_string)(const ServiceConfig *config, int port);
    void (*add_guards)(const ServiceConfig *config, GStrvBuilder *reserved, GArray *mounts);
} PresetRules;

extern const PresetRules display_preset, postgres_preset, redis_preset, command_preset,
    database_preset;
