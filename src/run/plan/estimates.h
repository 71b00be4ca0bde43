/* What a suite's units are expected to take. */
#pragma once
#include "run/plan/plan.h"
#include "schedule/costs.h"

/* By --durations alone, or else by the number of tests. */
Costs *estimates_costs(const Plan *plan, const PlannedSuite *planned);

/* Sets each unit's time and demand from the history, or else its time from --durations. */
void estimates_assign(const Plan *plan, const PlannedSuite *planned);

/* Where a seed fixes the batches, the history may hold them back but not change them. */
void estimates_keep_memory_only(const PlannedSuite *planned);
