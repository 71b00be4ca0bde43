/* The selected tests that have yet to get a result. Each is ticked off, since rows appear and
 * vanish as they run, and no count could tell that one is missing. */
#pragma once
#include "model/unit.h"

typedef struct Checklist Checklist;

Checklist *checklist_new(void);
void checklist_free(Checklist *checklist);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checklist, checklist_free)

/* Adds the tests of these Units. */
void checklist_add(Checklist *checklist, const GPtrArray *units);

/* Any test may be ticked off, any number of times. */
void checklist_tick(Checklist *checklist, const Test *test);

/* The Tests of these Units that are not ticked off. */
GPtrArray *checklist_open_in(const Checklist *checklist, const GPtrArray *units);

size_t checklist_open_count(const Checklist *checklist);
