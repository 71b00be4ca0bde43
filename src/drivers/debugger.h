/* Hosts that wait for a debugger. Each prints its process id, in the words that editors look for.
 */
#pragma once
#include "drivers/catalog.h"

/* The name of the variable by which that environment has a host wait, or NULL. */
const char *debugger_variable(char **environment);

/* Adds what has the host wait in the process that runs its tests, or else not wait at all. */
void debugger_add_variables(GStrvBuilder *variables, const Catalog *catalog, bool waits);
