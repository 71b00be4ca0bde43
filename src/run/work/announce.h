/* The events with which a round begins. */
#pragma once
#include "run/monitor/budget.h"
#include "schedule/scheduler.h"

/* The selection, and the results that are settled before any test runs. */
void announce_round(const Plan *plan, const BudgetMonitor *budget, const Scheduler *scheduler);
