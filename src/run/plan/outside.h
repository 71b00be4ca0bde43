/* Units that need what a lane hides, and so have to run outside one. */
#pragma once
#include "run/info/run_info.h"

/* NULL when the run lets them. Otherwise a message that starts with `what` and says why not. */
char *outside_refusal(const RunInfo *info, NetworkMode network, const char *what);
