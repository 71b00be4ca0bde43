/* The lines about a run that stay on the screen: its start, results, notices and summary. */
#pragma once
#include "model/outputs.h"
#include "report/console/failures.h"
#include "report/console/text.h"
#include "report/totals.h"

typedef struct ConsoleLines ConsoleLines;

/* Borrows both. The caller adds each event to `totals` first. */
ConsoleLines *console_lines_new(const Totals *totals, ConsoleFailures *failures,
                                Verbosity verbosity);
void console_lines_set_verbosity(ConsoleLines *lines, Verbosity verbosity);
void console_lines_free(ConsoleLines *lines);

/* Prints what there is to say about an event, which is often nothing. */
void console_lines_print(ConsoleLines *lines, ConsoleText *out, const Event *event);
