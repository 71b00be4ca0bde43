/* The verdict, and the last things that a run writes. */
#pragma once
#include "run/rounds.h"

/* Writes the reports and the history and prints the summary. `load` is from after the build.
 * `error` is set when the summary does not tell why the run ended. */
ExitCode finish_run(const SlotPool *pool, const RoundTotals *totals, const LoadSample *load,
                    GError **error);
