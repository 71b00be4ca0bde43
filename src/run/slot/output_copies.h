/* Where lanes have no mounts, the hosts of a suite use its real output folder until two of them
 * want one file there. From then on each lane gets a copy. */
#pragma once
#include "run/slot/slot.h"

/* Whether that path is in a folder that the suite's lanes could have copies of. */
bool output_copies_cover(const SlotPool *pool, const PlannedSuite *planned, const char *path);

/* For such a suite. */
void output_copies_begin(const SlotPool *pool, const PlannedSuite *planned);
bool output_copies_are_used(const SlotPool *pool, const PlannedSuite *planned);

/* Whether the slot needs a new copy, while a host may be halfway through changing the folder. */
bool output_copies_must_wait(const Slot *slot, const PlannedSuite *planned);
