/* Reads a stored events.jsonl. */
#pragma once
#include "model/event.h"

/* A failure that was held and never judged is passed as a result at the end.
 * Passes each event to `sink`, holding one line at a time. A last line that is cut short is
 * what a killed run leaves, and is ignored. Any other line that is no event, and a log that does
 * not begin with RUN_STARTED, is an error (EXIT_USAGE) after the events before it were passed. */
bool event_log_read(const char *path, EventSink sink, void *data, GError **error);

/* The same, with an error that does not name the file. */
bool event_log_read_lines(const char *path, EventSink sink, void *data, GError **error);

/* Whether the last line is RUN_FINISHED. Reads no other line. */
bool event_log_is_finished(const char *path);
