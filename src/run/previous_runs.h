/* What a run does about the runs before it. */
#pragma once
#include "report/run_index.h"
#include "schedule/rerun.h"

/* The KnownRuns of the work tree at `root`, after the reports of killed ones have been rebuilt.
 * `out_notices` gets a sentence about each of those. */
GPtrArray *previous_runs(const char *root, char ***out_notices);

/* What a run learns of earlier ones before it has reports of its own. */
typedef struct {
    char **notices;
    Rerun *rerun;     /* for --failed */
    GError *no_rerun; /* why that selects nothing */
} PreviousRuns;

/* Also removes the oldest. */
PreviousRuns previous_runs_review(const char *root, bool wants_failures);
void previous_runs_clear(PreviousRuns *previous);
