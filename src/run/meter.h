/* Follows the CPU time and the memory of each lane, and what other programs leave. */
#pragma once

#include "run/context.h"

Meter *meter_new(void);
void meter_free(Meter *meter);

/* Samples every lane, as often as takes a fiftieth of the time, and tells its lease, the run's
 * admission and now and then the consumers. */
void meter_tick(Run *run);
