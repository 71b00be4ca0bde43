/* Results that wait to be reported, kept as lines of the event log. */
#pragma once
#include "formats/event_json.h"

/* Passes on each TEST_FINISHED among the lines, which event_json_append has written. */
void held_results_visit(const char *lines, EventSink visit, void *data);
