/* Stacks as the runtime gives them: in createdump's JSON report, and as text when it crashes. */
#pragma once
#include "base/json.h"

/* Appends the managed stack of each thread that is in code other than the runtime's and the test
 * framework's, down to its last such frame. Where no thread is, appends them all. */
void crash_report_append_stacks(GString *out, const json_t *report);

/* A copy in which each long run of the runtime's and the test framework's frames is one line, and
 * without what createdump prints as it takes the stacks. */
char *crash_text_fold(const char *text);
