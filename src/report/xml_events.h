/* Events inside the XML reports, as comments, for what those formats have no place for. With them
 * a merge can prove a run complete from its TRX or its JUnit file alone. */
#pragma once
#include "model/event.h"

/* A comment that starts so holds a line of events.jsonl. */
#define XML_EVENT_PREFIX "lanes "

/* Those about the run as a whole: up to its first result, and after that. */
typedef struct {
    GString *head, *tail;
    bool has_results;
} XmlEvents;

XmlEvents xml_events_new(void);
void xml_events_clear(XmlEvents *xml_events);
void xml_events_add(XmlEvents *xml_events, const Event *event);

/* Appends the event comment of a TEST_FINISHED, less its texts and files, unless the XML says it
 * all. */
void xml_events_append_result(GString *out, const Event *event);
