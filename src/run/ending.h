/* The verdict, and the last things that a run writes. */
#pragma once
#include "run/context.h"

/* Writes the reports and the history and prints the summary. `error` is set when the summary does
 * not tell why the run ended. */
ExitCode run_end(Run *run, GError **error);
