/* Which of a run's suites collect coverage, and with what. */
#pragma once
#include "run/plan/plan.h"

/* Before the build, so that a slip in the flags does not cost one. */
bool coverage_check_flags(const RunInfo *info, GError **error);

/* Once the suites are known: gives a CoveragePlan to the catalog of each that is to collect. */
bool coverage_assign(const Plan *plan, GError **error);

/* Once isolation is known: gives a copy to each suite whose output folder a lane cannot keep
 * private. */
void coverage_choose_copies(const Plan *plan);

bool coverage_is_collected(const Plan *plan);
