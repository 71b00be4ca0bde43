/* What makes a .NET host cheap to start, and gives it the thread pool of one that has run for a
 * while. StartupHook.cs then removes the variables, so tests and their children see none. */
#pragma once
#include "drivers/catalog.h"

/* Writes the hook to a file whose name starts with `file_prefix`, and returns the variables that a
 * host needs on top of all others. There are none where the hook would not run. */
char **startup_variables(const Catalog *catalog, bool skips_profiling, const char *file_prefix,
                         GError **error);

/* Whether those turn profiling off. */
bool startup_skips_profiling(char **variables);
