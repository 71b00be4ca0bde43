/* Says what a round's units shared, what that cost, and how to get the time back. */
#pragma once
#include "run/work/conflicts.h"

/* `unit_results` has a Tally by Unit. Only the first round `advises`. */
void sharing_report(const Conflicts *conflicts, GHashTable *unit_results, bool advises);
