/* A sink that reports each test once, although a unit runs again from its start after its host was
 * withdrawn. The first result stands. A failure that follows a pass is reported too. */
#pragma once
#include "run/core/sink.h"

typedef struct {
    Sink sink;
    GHashTable *reported;  /* a hash of a result's names -> how many, and whether one was red */
    GHashTable *repeating; /* Unit -> a table of how many have come since it started again */
} Repeats;

Repeats repeats_make(void);
void repeats_clear(Repeats *repeats);

/* These Units start again. */
void repeats_expect(Repeats *repeats, const GPtrArray *units);
