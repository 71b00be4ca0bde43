/* Fills in the suspects from a run's tests, its history and a recorded failure. */
#pragma once

#include "diagnose/past_run.h"
#include "diagnose/suspects.h"
#include "run/flaky/trials.h"

/* The Tests that the run has selected, in the order of discovery. */
GPtrArray *find_selected_tests(const Plan *plan);

/* The suite that had that label in the run, or NULL. A label depends on a run's other suites. */
PlannedSuite *find_past_suite(const Plan *plan, const PastRun *past_run, const char *label);

void find_suspects_in_suite(Suspects *suspects, const Plan *plan, const Trials *trials,
                            const Target *target);

/* After that. `failure` is one of the record's results. */
void find_suspects_in_failure(Suspects *suspects, const Plan *plan, const PastRun *past_run,
                              const PastResult *failure);
