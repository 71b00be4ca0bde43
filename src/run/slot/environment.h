/* The variables of a lane's processes. */
#pragma once
#include "run/slot/slot.h"

/* For a slot whose services are placed. Later entries win. */
char **environment_of_slot(const Slot *slot);
