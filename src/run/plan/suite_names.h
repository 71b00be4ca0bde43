/* The names in a `suite` key. Each is that of a [suite] section, a test assembly or its project. */
#pragma once
#include "run/plan/plan.h"

/* NULL `names` stand for every suite. */
bool suite_is_among(const Config *config, const Suite *suite, char *const *names);

/* Fails for a name that stands for nothing. Where it may be that of a suite which the run's targets
 * leave out, it warns instead. */
bool suite_names_check(const Plan *plan, GError **error);
