/* What one run teaches, gathered from its events and then written at once. */
#pragma once
#include "history/store.h"
#include "model/event.h"

/* The number of the last run whose failures stand. */
#define SQL_LAST_TESTING_RUN                                                                       \
    "(SELECT number FROM runs WHERE selected > 0 AND verdict != 'void' ORDER BY number DESC "      \
    "LIMIT 1)"

typedef struct Lessons Lessons;

Lessons *lessons_new(void);
void lessons_free(Lessons *lessons);
void lessons_add(Lessons *lessons, const Event *event);

/* Writes the run and prunes what is old, inside the caller's transaction. */
void lessons_write(const Lessons *lessons, Store *store);
