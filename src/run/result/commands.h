/* The commands that repeat a test, or look for the cause of its failure. */
#pragma once

#include "model/trial.h"
#include "run/info/run_info.h"

/* Shell text. `flags` are more of it, which starts with a blank, or "". */
char *command_line_rerun(const RunInfo *info, const Test *test, const char *flags);

/* `name` is that of the test's result. */
char *command_line_why(const RunInfo *info, const Test *test, const char *name);

/* The `lanes why` that makes one experiment, with those other Tests. */
char *command_line_trial(const RunInfo *info, const Suite *suite, const char *name, TrialKind kind,
                         const GPtrArray *others);
