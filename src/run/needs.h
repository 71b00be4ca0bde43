/* What lanes.ini says that each unit needs: services, resources and a network. */
#pragma once
#include "run/subject.h"

/* Fills in the units' needs and settles run->width. Fails when a need cannot be met. */
bool needs_assign(Run *run, GError **error);

/* Tells the scheduler how many lanes may use each resource. */
void needs_limit(const Run *run);

/* For lanes on the machine's network: fails when a stranger has a service's usual port. */
bool needs_check_ports(const Run *run, GError **error);

/* Warns of each of these Rules whose filter matches no test. */
void needs_mention_idle(Run *run, const char *kind, const GPtrArray *rules);

/* Whether one of those resources lets nothing run beside its units. */
bool needs_are_exclusive(const Run *run, uint64_t resources);
