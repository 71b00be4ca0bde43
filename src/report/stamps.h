/* Events inside the XML reports, as comments, for what those formats have no place for. With them
 * a merge can prove a run complete from its TRX or its JUnit file alone. */
#pragma once
#include "model/event.h"

/* A comment that starts so holds a line of events.jsonl. */
#define STAMP_PREFIX "lanes "

/* Those about the run as a whole: up to its first result, and after that. */
typedef struct {
    GString *head, *tail;
    bool has_results;
} Stamps;

void stamps_init(Stamps *stamps);
void stamps_clear(Stamps *stamps);
void stamps_add(Stamps *stamps, const Event *event);

/* Appends the stamp of a TEST_FINISHED, less its texts and files, unless the XML says it all. */
void stamp_result(GString *out, const Event *event);
