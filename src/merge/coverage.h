/* The coverage of the runs in a merge, from the files beside their reports. */
#pragma once
#include "merge/completeness.h"
#include "model/coverage.h"

/* NULL when no run has any. What is missing or unreadable goes to `completeness`, as problems and
 * warnings. */
Coverage *merge_coverage(Completeness *completeness);
