/* Units of given tests: each is one request that a trial or a replay makes. */
#pragma once
#include "model/trial.h"
#include "run/plan/plan.h"

/* What a request for those Tests, which are of one suite, needs. */
Unit *custom_unit_new(const Plan *plan, const GPtrArray *tests);

/* For the target's lane, and for the second lane of a TRIAL_LANE. */
GPtrArray *custom_units_of_target(const Plan *plan, const Trial *trial, const Target *target);
GPtrArray *custom_units_of_others(const Plan *plan, const Trial *trial, const Target *target);
