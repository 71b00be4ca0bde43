/* Standard output that cannot stall or end a run. What a slow reader has not taken waits in
 * memory, up to a bound; after a write error everything is dropped. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct ConsoleStdout ConsoleStdout;

/* `fd` stays the caller's, and keeps its flags. */
ConsoleStdout *console_stdout_new(int fd);
void console_stdout_free(ConsoleStdout *output);

/* Writes `text` after what is waiting, in one write where the reader has room. */
void console_stdout_write(ConsoleStdout *output, const GString *text);

/* Writes what the reader has room for. True when nothing is left waiting. */
bool console_stdout_flush(ConsoleStdout *output);

/* Whether so much is waiting that the caller should leave out what it can. */
bool console_stdout_is_backed_up(const ConsoleStdout *output);

/* Waits until all is written, or a signal comes, or the reader takes nothing for too long: a moment
 * if `hurried`, else seconds on a non-blocking descriptor, and for ever on a blocking one. */
void console_stdout_drain(ConsoleStdout *output, bool hurried);
