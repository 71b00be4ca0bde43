/* The JSON report that the runtime's createdump writes about a process. */
#pragma once
#include "base/json.h"

/* Appends the managed stack of each thread that is in code other than the runtime's and the test
 * framework's, down to its last such frame. Where no thread is, appends them all. */
void crash_report_append_stacks(GString *out, const json_t *report);
