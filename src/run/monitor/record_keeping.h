/* What a run with --affected leaves for the next. */
#pragma once

#include "run/plan/plan.h"

/* How a unit, or a suite's discovery, has fared in this run. */
typedef struct {
    Tally results;
    GPtrArray *traces;               /* borrowed */
    GHashTable *skipped, *unskipped; /* the Tests that have had such a result */
} Execution;

Execution *execution_new(void);
void execution_free(Execution *execution);
void execution_add(Execution *execution, const Test *test, const TestFinished *result);

/* Replaces the records of all that has an Execution, by its Unit or its PlannedSuite, and writes
 * them. With `is_faulty`, the suite has had a failure outside its tests. */
void records_keep(const Plan *plan, const PlannedSuite *planned, GHashTable *executions,
                  bool is_faulty);
