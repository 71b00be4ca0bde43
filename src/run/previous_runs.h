/* What a run does about the runs before it, and for those after it. */
#pragma once
#include "report/run_index.h"
#include "run/plan/plan.h"

/* The KnownRuns of the work tree at `root`, after the reports of killed ones have been rebuilt.
 * `out_notices` gets a sentence about each of those. */
GPtrArray *previous_runs(const char *root, char ***out_notices);

/* What a run learns of earlier ones before it has reports of its own, and leaves for later ones. */
typedef struct {
    Sink sink; /* gathers `results` */
    RunResults *results;
    char **notices;
    Rerun *rerun;     /* for --failed */
    GError *no_rerun; /* why that selects nothing */
    Rerun *failures;  /* the same without that flag */
} PreviousRuns;

/* Also removes the oldest, once --failed has taken them in. */
PreviousRuns previous_runs_review(const char *root, bool wants_failures);
void previous_runs_clear(PreviousRuns *previous);

/* At the end of a run that has pushed the sink, while it is still live: tells --failed of it. If
 * that fails, the next run reads its log instead. */
void previous_runs_add(PreviousRuns *previous, const Plan *plan);
