/* An event as one line of events.jsonl, and back. docs/formats.md lists the fields. */
#pragma once
#include "model/event.h"

#define EVENT_JSON_VERSION 1

/* Appends the event as strict JSON and a line feed. Invalid bytes become U+FFFD. */
void event_json_append(GString *out, const Event *event);

/* Parses a line and passes its event to `sink`. Unknown fields are ignored, and an unknown kind is
 * skipped. A missing text is NULL where model/event.h allows that, else ""; a missing list is
 * empty. What is no event, or is of a newer version, is an error (EXIT_USAGE). */
bool event_json_parse(const char *line, size_t length, EventSink sink, void *data, GError **error);
