/* What lanes.ini says that each unit needs: services, resources and a network. */
#pragma once
#include "run/plan/plan.h"

/* Fills in the units' needs, and may narrow the plan. Fails when a need cannot be met. */
bool needs_assign(Plan *plan, GError **error);

/* How many lanes may use that resource at once. */
int needs_limit(const RunInfo *info, unsigned resource);

/* The same for the user: "[resource gpu] allows 2 lanes". */
char *needs_describe_limit(const RunInfo *info, unsigned resource);

/* The services that `suite` does not keep from it. */
uint64_t needs_services_of_suite(const Plan *plan, const PlannedSuite *planned);

/* Whether a service or a resource may be for tests of that suite. */
bool needs_may_apply(const Plan *plan, const PlannedSuite *planned);

/* Makes units of their own of the methods for whose tests a service starts anew. */
void needs_split_units(const Plan *plan, const PlannedSuite *planned, GPtrArray *units);

/* Whether one of those services starts anew for single tests of the suite. */
bool needs_single_out_tests(const Plan *plan, const PlannedSuite *planned, uint64_t services);

/* Divides tests that have those services into groups, of Test, that one start of each may serve.
 * */
GPtrArray *needs_divide(const Plan *plan, uint64_t services, const GPtrArray *tests);

/* For lanes on the machine's network: fails when another program has a service's usual port. */
bool needs_check_ports(const Plan *plan, Isolation isolation, GError **error);

/* Warns of each of these Rules whose filter matches no test. */
void needs_mention_idle(const Plan *plan, const char *kind, const GPtrArray *rules);

/* Whether one of those resources lets nothing run beside its units. */
bool needs_are_exclusive(const Config *config, uint64_t resources);

/* On the machine's network: whether the service has to stay on its usual port, and whether it has
 * to leave that to a server of the machine. */
bool needs_usual_port(const ServiceConfig *service, Isolation isolation);
bool needs_other_port(const ServiceConfig *service, Isolation isolation);
