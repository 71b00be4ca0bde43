/* The variables of a lane's processes. Later entries win. */
#pragma once
#include "run/slot/slot.h"

/* For a slot whose services are placed. */
char **environment_of_slot(const Slot *slot);

/* The same without the services of other suites. It lasts as long as the lane. */
const char *const *environment_of_hosts(Slot *slot, const PlannedSuite *planned);

/* For a command that runs on the machine, where the address of a service in the lane would lead to
 * the machine's own server; so it has none of those. With `past`, they are as they would be for
 * that run and lane, with no port or folder of this slot's. */
char **environment_of_outside(const Slot *slot, const Placement *past);
