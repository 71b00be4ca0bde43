/* Puts what tests left in their lanes' private folders at its real path. */
#pragma once
#include "lane/lane.h"
#include "run/plan/plan.h"

typedef struct WriteBack WriteBack;

WriteBack *write_back_new(Recorder *recorder);
void write_back_free(WriteBack *write_back);

#define NEVER_WITHDRAWN INT64_MAX

/* Ends the lane, and takes from it what is to be written back. What was made in it from
 * `withdrawn_at` on, by the real clock, goes to its `folder` in the results instead. */
void write_back_take(WriteBack *write_back, Lane *lane, const char *folder, int64_t withdrawn_at);

/* Nothing that has been written in the suite's output folder so far is written back. */
void write_back_drop(WriteBack *write_back, const Plan *plan, const PlannedSuite *planned);

/* Once every lane has ended and the binaries have had their last check. */
void write_back_finish(WriteBack *write_back);
