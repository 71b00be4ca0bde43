/* The loop that keeps the lanes busy.
 *
 * Hosts' callbacks only record what has happened. Between two turns of the main loop the dispatcher
 * looks at each station and acts, so nothing is freed or started inside a callback. */
#pragma once
#include "run/context.h"

/* Fills every subject's catalog, unless the run is stopped first. */
void dispatch_discovery(Run *run);

/* Returns when each scheduled test is accounted for and every host has exited. */
void dispatch_tests(Run *run);

/* The loop of both: calls `step` after each change, until it returns true. */
void dispatch(Run *run, bool (*step)(Run *run, void *data), void *data);
