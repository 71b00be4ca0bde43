/* A lane's time with one batch: from the wait for a host until each test is accounted for. */
#pragma once
#include "run/station.h"

/* Takes `units`, from the scheduler. */
Lease *lease_new(Station *station, GPtrArray *units);

/* Does what can be done now, and returns whether it is over. */
bool lease_advance(Lease *lease);

/* The CPU time that its lane has used since the last call, and the memory that it holds now. */
void lease_add_usage(Lease *lease, Usage usage);

/* Whether it waits for services, or for a new host to reach its first test. */
bool lease_is_starting(const Lease *lease);

/* Ends it now. Tests that have no result are reported as not run, for that reason. */
void lease_abandon(Lease *lease, const char *reason);

/* Once it is over: tells the scheduler and the consumers. */
void lease_finish(Lease *lease);

/* For one that no scheduler gave: frees it, over or not, and reports no test as missing. */
void lease_drop(Lease *lease);
