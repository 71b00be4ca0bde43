/* What a run with --affected leaves for the next, and what it says of its records. */
#pragma once

#include "run/plan/plan.h"

/* How a unit, or a suite's discovery, has fared in this run. */
typedef struct {
    Tally results;
    GPtrArray *traces; /* borrowed */
} Execution;

Execution *execution_new(void);
void execution_free(Execution *execution);

/* Replaces the records of all that has an Execution, by its Unit or its PlannedSuite, and writes
 * them. With `is_faulty`, the suite has had a failure outside its tests. */
void records_keep(const Plan *plan, const PlannedSuite *planned, GHashTable *executions,
                  bool is_faulty);

/* For --affected=verify. `missed` has the names of the unaffected tests that have failed. */
void records_report_misses(const Plan *plan, GHashTable *executions, const GPtrArray *missed);
