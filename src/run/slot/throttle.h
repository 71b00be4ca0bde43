/* Starves a slot's host of CPU as a quota would: while it has a request, it runs for a moment
 * and is then paused. That takes nothing from other programs. */
#pragma once
#include "run/slot/slot.h"

typedef struct Throttle Throttle;

Throttle *throttle_new(Slot *slot);
void throttle_free(Throttle *throttle);

/* Makes the pauses at least this long from now on. */
void throttle_lengthen(Throttle *throttle, int64_t pause_usec);
