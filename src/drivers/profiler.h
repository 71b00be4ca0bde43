/* Loads src/profiler into a host, and into the .NET processes that it starts. */
#pragma once

#include "drivers/settings/given.h"
#include "lane/lane.h"

/* Where the library cannot be written, it adds none. */
void profiler_add_variables(GStrvBuilder *variables, const Lane *lane, const Given *given);
