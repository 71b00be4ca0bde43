/* Reads the logs that a slot's lane keeps of its processes. */
#pragma once

#include "affected/tracer.h"
#include "run/slot/slot.h"

/* How long that process's log is now. */
size_t input_log_length(const Slot *slot, int process);
/* Its bytes, which are none when it is lost. With `is_over`, the file is removed. */
GBytes *input_log_read(const Slot *slot, int process, bool is_over);
/* For a log of that slot's. `test_assembly` may be NULL. */
Tracer *input_log_tracer(const Slot *slot, Current *current, const char *test_assembly,
                         int64_t started_at);

/* Adds a Trace of all that the lane has started for its services, unless that is nothing. `slot`
 * may be NULL. */
void input_logs_trace_services(const Slot *slot, Current *current, int64_t started_at,
                               GPtrArray *traces);
/* Whether all that the services in the pool's lanes have read is as it was at `started_at`. */
bool input_logs_services_hold(const SlotPool *pool, int64_t started_at);
