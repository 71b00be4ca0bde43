/* A sink that reports each test once, although a unit runs again from its start after its host was
 * withdrawn. The first result stands. A failure that follows a pass is reported too. */
#pragma once
#include "run/core/sink.h"

typedef struct {
    Sink sink;
    GHashTable *reported;  /* a hash of a result's names -> how many, and whether one was red */
    GHashTable *repeating; /* Unit -> a table of how many have come since it started again */
    GHashTable *excused;   /* the Units that meet their own changes */
} Repeats;

Repeats repeats_make(void);
void repeats_clear(Repeats *repeats);

/* These Units start again. With `meets_own_changes` their tests may have changed the outside, so a
 * failure that follows a pass says nothing about them, and is only a warning. */
void repeats_expect(Repeats *repeats, const GPtrArray *units, bool meets_own_changes);
