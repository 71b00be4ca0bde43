/* Follows the CPU time and the memory of each lane. */
#pragma once
#include "run/context.h"

/* Samples every lane, as often as takes a hundredth of the time, and tells its lease. */
void meter_tick(Run *run);
