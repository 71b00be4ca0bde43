/* Which folders a run's lanes copy, and which they must not lose sight of. */
#pragma once
#include "run/plan/plan.h"

/* Of Mount. */
GArray *mounts_of_plan(const Plan *plan);
