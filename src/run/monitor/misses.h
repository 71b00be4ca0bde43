/* What --affected=verify says of the tests that --affected would have left out. */
#pragma once

#include "run/plan/plan.h"

/* `executions` are as for records_keep. `missed` has the names of the unaffected tests that have
 * failed. */
void misses_report(const Plan *plan, GHashTable *executions, const GPtrArray *missed);
