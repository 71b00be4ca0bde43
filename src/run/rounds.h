/* Runs the selection once, or again and again, each time in new lanes and from the mode's source.
 */
#pragma once
#include "run/queue/worker.h"

typedef struct {
    int rounds;
    int64_t unaccounted; /* the tests that they have left on their checklists */
    QueueWorker *worker; /* for the caller to free; NULL unless it has joined a queue */
} RoundTotals;

/* Returns when every test is accounted for, and every failure judged. */
RoundTotals rounds_run(Dispatcher *dispatcher);
