/* The sum of the coverage that a run's hosts report. */
#pragma once
#include "run/monitor/coverage_sum.h"
#include "run/slot/slot.h"

typedef struct {
    const Plan *plan;
    CoverageSum *sum;        /* NULL when none is collected, or coverlet.msbuild is the only tool */
    GHashTable *own_reports; /* a path that suites give -> their CoverageSum */
    GHashTable *thresholds;  /* PlannedSuite -> CoverageSum, where it has one */
    GHashTable *warned;      /* the PlannedSuites whose tool has been quoted */
    int reports, missing, cut_short;
} CoverageMonitor;

CoverageMonitor coverage_monitor_make(const Plan *plan);
void coverage_monitor_clear(CoverageMonitor *monitor);

/* As in SlotListener. A missing report is a failure of the run. */
bool coverage_monitor_take(CoverageMonitor *monitor, Slot *slot);

/* The counts of the slot's host are lost, which is such a failure. */
void coverage_monitor_lose(CoverageMonitor *monitor, Slot *slot, const char *why);

/* After the tests: writes the sum. A suite below its threshold is a failure of the run. */
void coverage_monitor_finish(const CoverageMonitor *monitor);
