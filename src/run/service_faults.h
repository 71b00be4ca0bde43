/* Who fails when a service does. */
#pragma once
#include "run/attempt.h"
#include "run/jobs.h"
#include "run/provision.h"

/* It failed to start: the job's first unit fails, and the rest become a new job. */
void fail_waiting_unit(Jobs *jobs, Job *job, const Fault *fault);

/* It died under a closed attempt. Returns whether any test was running. */
bool fail_running_tests(Attempt *attempt, const Fault *fault);

/* It died under no test. That fails the run all the same. */
void report_service_death(Station *station, const Fault *fault);
