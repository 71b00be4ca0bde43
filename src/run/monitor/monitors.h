/* All that watches a run's slots. */
#pragma once
#include "run/monitor/binaries.h"
#include "run/monitor/budget.h"
#include "run/monitor/claims.h"
#include "run/monitor/coverage.h"
#include "run/monitor/inputs.h"
#include "run/monitor/servers.h"

typedef struct {
    void (*see)(const Slot *slot, const Claim *claim, void *data); /* NULL for none */
    void *data;
} ClaimObserver;

/* All zero until it is started. */
typedef struct {
    UsageMonitor usage;
    BudgetMonitor budget;
    BinaryMonitor binaries;
    ServerMonitor servers;
    ClaimMonitor claims;
    CoverageMonitor coverage;
    InputMonitor inputs;
    ClaimObserver observer;
} Monitors;

SlotListener monitors_listener(Monitors *monitors);

/* Once the plan fits the pool, and before any process starts in a lane. */
void monitors_start(Monitors *monitors, const SlotPool *pool);

/* From now on it sees each claim, before the claim is answered. */
void monitors_observe_claims(Monitors *monitors, ClaimObserver observer);

/* Both do nothing unless it was started. */
void monitors_finish(Monitors *monitors, bool has_run_tests);
void monitors_clear(Monitors *monitors);
