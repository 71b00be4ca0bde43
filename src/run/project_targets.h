/* The projects' own targets that come after their tests. */
#pragma once
#include "run/plan/plan.h"

/* One that fails is a failure of its suite. */
void project_targets_run(const Plan *plan);
