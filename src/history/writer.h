/* Writes a run's measurements into the store. */
#pragma once

#include "history/measurements.h"
#include "history/store.h"

/* Times from other machines are kept under a suite's key with this after it. */
#define IMPORTED_SUFFIX " (imported)"

/* The number of the last run whose failures stand. */
#define SQL_LAST_TESTING_RUN                                                                       \
    "(SELECT number FROM runs WHERE selected > 0 AND verdict != 'void' AND NOT imported ORDER BY " \
    "number DESC LIMIT 1)"

/* Also prunes what is old, inside the caller's transaction. */
void writer_store_run(const Measurements *measurements, Store *store);
