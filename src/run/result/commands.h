/* The commands that repeat a test, or look for the cause of its failure. */
#pragma once

#include "run/info/run_info.h"

/* Shell text. `flags` are more of it, which starts with a blank, or "". */
char *command_line_rerun(const RunInfo *info, const Test *test, const char *flags);
char *command_line_why(const RunInfo *info, const Suite *suite, const char *name,
                       const char *flags);
/* The words that name the suite in such a command. */
char *command_line_target(const RunInfo *info, const Suite *suite);
