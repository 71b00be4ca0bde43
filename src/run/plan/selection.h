/* From discovered tests to units. */
#pragma once
#include "run/plan/plan.h"

/* Selects the tests and splits them into each suite's units. */
bool plan_select(Plan *plan, GError **error);
