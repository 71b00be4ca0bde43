/* What a run does about the runs before it. */
#pragma once
#include "report/run_index.h"
#include "schedule/rerun.h"

/* The KnownRuns of the work tree at `root`, after the reports of killed ones have been rebuilt.
 * `out_news` gets a sentence about each of those. */
GPtrArray *past_runs(const char *root, char ***out_news);

/* For --failed. Fails with EXIT_NO_TESTS when there is nothing to run again. */
Rerun *past_failures(const GPtrArray *runs, GError **error);
