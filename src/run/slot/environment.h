/* The variables of a lane's processes. Later entries win. */
#pragma once
#include "run/slot/slot.h"

/* For a slot whose services are placed. */
char **environment_of_slot(const Slot *slot);

/* The same without the services of other suites. It lasts as long as the lane. */
const char *const *environment_of_hosts(Slot *slot, const PlannedSuite *planned);

/* As they would be for the run and the lane of `past`, with no port or folder of this slot's. */
char **environment_of_past_lane(const Slot *slot, const Placement *past);
