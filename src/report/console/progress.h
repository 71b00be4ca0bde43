/* What each lane is running, and how far the run is. */
#pragma once
#include "report/console/text.h"
#include "report/totals.h"

typedef struct ConsoleProgress ConsoleProgress;

/* Borrows `totals`, which the caller keeps up to date. */
ConsoleProgress *console_progress_new(const Totals *totals);
void console_progress_free(ConsoleProgress *progress);
void console_progress_add(ConsoleProgress *progress, const Event *event);

/* One line: the time, and what the run is doing. */
void console_progress_print_status(ConsoleText *out, int64_t usec, const char *status);

/* A line with the time, the counts and the time left, and one for each test that has stalled. */
void console_progress_print_log(const ConsoleProgress *progress, ConsoleText *out, int64_t usec);

/* A line for each lane and then the progress, in at most `height` lines, which is at least 1. */
void console_progress_print_block(const ConsoleProgress *progress, ConsoleText *out, int64_t usec,
                                  int height);
