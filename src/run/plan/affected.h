/* --affected: which of a run's units have to run, by their records. Without that flag, nothing here
 * has any effect. */
#pragma once

#include "run/plan/plan.h"

/* Before the build, so that a slip in --always-run does not cost one. */
bool affected_check_flags(Plan *plan, GError **error);
/* After it: reads each suite's records. `failures` may be NULL, and has to last. */
void affected_open(Plan *plan, const Rerun *failures);

/* The suite's Tests as its records have them, if a discovery would find just those, and none that
 * may be selected is to run; otherwise NULL. */
GPtrArray *affected_known_tests(const Plan *plan, const PlannedSuite *planned);

/* Once the units are final: marks each, and takes the unaffected ones out of their suite's. A
 * worker keeps them, since all of a queue's workers have to agree on the units. */
void affected_select(const Plan *plan);
