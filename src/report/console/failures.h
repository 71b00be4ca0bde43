/* Failures on the console: each cause once, and within a screen or two. */
#pragma once
#include "report/console/text.h"
#include "report/folder.h"

typedef struct ConsoleFailures ConsoleFailures;

ConsoleFailures *console_failures_new(void);
void console_failures_free(ConsoleFailures *failures);

/* From now on a long failure is cut, and its whole text goes to a file there. */
void console_failures_keep_in(ConsoleFailures *failures, ReportFolder *results);

/* For a result that has failed, or that a stopped run has interrupted. With `is_detailed` it prints
 * all of it, whatever came before. */
void console_failures_print(ConsoleFailures *failures, ConsoleText *out, const Event *event,
                            const char *results_folder, bool is_detailed);

/* The causes that several tests share, for the summary. */
void console_failures_print_causes(const ConsoleFailures *failures, ConsoleText *out);
