/* How a service of any kind is started, and what it gives the tests. */
#pragma once
#include "services/start_plan.h"

/* `original` is the folder that preparing left, or NULL. Both borrow their arguments. */
StartPlan preset_plan_start(const ServiceConfig *config, const Placement *placement,
                            const char *original);

/* The placement's folder holds the result once these stages have been started and stopped. */
StartPlan preset_plan_prepare(const ServiceConfig *config, const Placement *placement);

bool preset_needs_preparing(const ServiceConfig *config);

/* Fails with EXIT_SETUP when a program of a preset is not installed, and names its package; and
 * when the section names a variable or a folder that is not there. */
bool preset_check_programs(const ServiceConfig *config, GError **error);

/* The same for a preset with its defaults. */
bool preset_check_defaults(Preset preset, GError **error);

/* Adds the variables to remove, which go before those of any service. */
void preset_add_removals(const ServiceConfig *config, GStrvBuilder *variables);

void preset_add_variables(const ServiceConfig *config, const Placement *placement,
                          GStrvBuilder *variables);

/* From its `connection`, or else from its preset; or NULL. */
char *preset_connection_string(const ServiceConfig *config, const Placement *placement);

/* Adds what keeps tests from the machine's own copy of the service; see LaneSpec. */
void preset_add_guards(const ServiceConfig *config, GStrvBuilder *reserved, GArray *mounts);
