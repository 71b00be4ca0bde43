/* Tests that run and are reported, but do not fail the run until a date. */
#pragma once
#include "run/context.h"

/* Says which entries have expired, and which match no test. */
void quarantine_review(Run *run);

/* Makes a failure of a quarantined test a skip that keeps its detail. Returns the new message,
 * which the result borrows; or NULL. */
char *quarantine_apply(const Run *run, const Test *test, TestFinished *result);
