/* Asks a host in one lane which tests a suite has. */
#pragma once
#include "run/slot/slot.h"

typedef struct Discovery Discovery;

Discovery *discovery_new(Slot *slot, PlannedSuite *planned);
void discovery_free(Discovery *discovery);

/* Does what can be done now, and returns whether it is over. A failure stops the run. */
bool discovery_advance(Discovery *discovery);

/* Fills in the catalog of a suite that needs no discovery, and returns whether it is one. */
bool discovery_is_spared(const Plan *plan, PlannedSuite *planned);

/* The same for one whose records show that none of its tests has to run. */
bool discovery_is_recorded(const Plan *plan, PlannedSuite *planned);

/* Whether the suite's metadata shows that the filter selects none of its tests. */
bool discovery_is_needless(const Plan *plan, const PlannedSuite *planned);

/* Settles such a suite as one that has no tests. */
void discovery_skip(const Plan *plan, PlannedSuite *planned);
