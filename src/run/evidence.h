/* What a lane adds to a host's result: steps, a screenshot, and what it knows about the network. */
#pragma once
#include "report/attachments.h"
#include "run/station.h"

typedef struct {
    char *message, *output; /* the result's, with the additions; may be NULL */
} Evidence;

/* Also emits a span for each step, and shelves a failure's screenshot. `name` is the result's. */
Evidence evidence_gather(Station *station, const char *suite, const char *name,
                         const HostResult *result, AttachmentFolder *shelf);
void evidence_clear(Evidence *evidence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evidence, evidence_clear)

/* While a batch runs: looks at its display, if it has one, five times a second. */
void evidence_watch_screen(Station *station);

/* Takes the picture now, for the failures that come when a hung host has been ended. */
void evidence_hold_screen(Station *station);
