/* Says what a run has done about known polluters, since that hides real faults. */
#pragma once
#include "run/work/conflicts.h"

/* At the end of a round. */
void polluter_report(const Conflicts *conflicts);
