/* The discovery of all suites, side by side. */
#pragma once
#include "run/work/dispatcher.h"

/* Fills every suite's catalog, unless the run is stopped first. */
void discover_suites(Dispatcher *dispatcher);
