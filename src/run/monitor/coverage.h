/* The sum of the coverage that a run's hosts report. */
#pragma once
#include "run/slot/slot.h"

typedef struct {
    const Plan *plan;
    Coverage *sum;        /* NULL when none is collected, or coverlet.msbuild is the only tool */
    GHashTable *own_sums; /* PlannedSuite -> Coverage, where it has a threshold or its own report */
    GHashTable *warned;   /* the PlannedSuites whose tool has been quoted */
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
