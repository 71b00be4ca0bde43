/* A run as people see it: live on a terminal, plain lines elsewhere. */
#pragma once
#include "model/outputs.h"
#include "report/folder.h"
#include "report/totals.h"

typedef struct Console Console;

/* Writes to `fd`, which stays the caller's. Once that is closed or fails, prints nothing more. */
Console *console_new(int fd, const Outputs *outputs);
void console_set_verbosity(Console *console, Verbosity verbosity);

/* Takes the live block off the screen and writes what is still waiting. Nothing else waits for a
 * slow reader, so finish the reports first. */
void console_free(Console *console);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Console, console_free)

/* An EventSink; `data` is the Console. */
void console_on_event(const Event *event, void *data);

/* Takes the counts and the failures of its summary from other totals of the same run. */
void console_restate(Console *console, const Totals *totals);

/* From now on a long failure is cut, and its whole text goes to a file there. */
void console_keep_in(Console *console, ReportFolder *results);

/* Whether the user wants what hosts print, as it comes. That is no event: console.log keeps it. */
bool console_shows_output(const Console *console);
void console_print_output(Console *console, int lane, const char *line);

/* What progress shows until the tests are selected. Off a terminal, news gets a line at once. */
void console_set_status(Console *console, const char *status, bool is_news);

/* Call about ten times a second, with the time since the run started. */
void console_tick(Console *console, int64_t usec);
