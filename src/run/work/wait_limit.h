/* The bound on a wait for a lane or a resource. */
#pragma once
#include "run/slot/slot.h"
#include "schedule/scheduler.h"

/* Fails the run when units are waiting, and it has made no progress for too long. */
void wait_limit_check(const SlotPool *pool, const Scheduler *scheduler, int64_t stalled_usec);

/* How long that is, or 0 for no limit. Unless the user says otherwise, a test may use all the time
 * that it has been given. `suite_limit` is the longest that a suite's own settings give. */
int64_t wait_limit_of(const Config *config, int64_t suite_limit);
