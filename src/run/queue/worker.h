/* The source for a worker of a queue: claims units for idle lanes, and stays until all is done. */
#pragma once
#include "queue/queue.h"
#include "run/work/round.h"

typedef struct QueueWorker QueueWorker;

/* Joins the queue, announces the plan and pushes a sink. NULL when the run is stopped first. */
QueueWorker *worker_join(Dispatcher *dispatcher);
void worker_free(QueueWorker *worker);

/* Returns when its part is over. */
void worker_run(QueueWorker *worker, Round *round);

/* After that: completes the reports' results, and pops its sink. */
void worker_leave(QueueWorker *worker);

const QueueStatus *worker_status(const QueueWorker *worker);
