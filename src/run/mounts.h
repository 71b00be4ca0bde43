/* Which folders a run's lanes copy, and which they must not lose sight of. */
#pragma once
#include "run/context.h"

/* Of Mount. */
GArray *mounts_of_run(const Run *run);
