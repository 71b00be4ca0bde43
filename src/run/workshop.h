/* Prepares services once a run, in a lane of their own, which then holds what the others copy. */
#pragma once
#include "run/station.h"

/* Does what can be done now, and returns whether that service needs no more. If preparing fails,
 * its Supply is ended. */
bool workshop_prepare(Run *run, unsigned index);

/* The folder that lanes start from, or NULL for a service that is not prepared. */
const char *workshop_original(const Run *run, unsigned index);
