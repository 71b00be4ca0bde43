/* What lanes.ini says that each unit needs: services, resources and a network. */
#pragma once
#include "run/plan/plan.h"

/* Fills in the units' needs, and may narrow the plan. Fails when a need cannot be met. */
bool needs_assign(Plan *plan, GError **error);

/* How many lanes may use that resource at once. */
int needs_limit(const RunInfo *info, unsigned resource);

/* The same for the user: "[resource gpu] allows 2 lanes". */
char *needs_describe_limit(const RunInfo *info, unsigned resource);

/* For lanes on the machine's network: fails when another program has a service's usual port. */
bool needs_check_ports(const Config *config, Isolation isolation, GError **error);

/* Warns of each of these Rules whose filter matches no test. */
void needs_mention_idle(const Plan *plan, const char *kind, const GPtrArray *rules);

/* Whether one of those resources lets nothing run beside its units. */
bool needs_are_exclusive(const Config *config, uint64_t resources);

/* On the machine's network: whether the service has to stay on its usual port, and whether it has
 * to leave that to a server of the machine. */
bool needs_usual_port(const ServiceConfig *service, Isolation isolation);
bool needs_other_port(const ServiceConfig *service, Isolation isolation);
