/* Runs, for the commands that look at them from outside. */
#pragma once
#include "report/run_index.h"

/* The work tree's KnownRuns. Rebuilds the reports of killed ones, and says so on stderr. */
GPtrArray *known_runs(const char *root);

/* Borrows from `runs` those that `words` name; with no word, the live ones. Fails with EXIT_USAGE.
 */
GPtrArray *known_runs_pick(const GPtrArray *runs, char **words, GError **error);

/* False when one of them is still live at `deadline`, on the monotonic clock; 0 is none. */
bool known_runs_await(const GPtrArray *runs, int64_t deadline);
