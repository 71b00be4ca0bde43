/* What the scheduler places. */
#pragma once
#include "model/event.h"
#include "model/needs.h"
#include "model/test.h"

typedef enum {
    SPLIT_COLLECTION,
    SPLIT_CLASS,
    SPLIT_TEST,
    SPLIT_ASSEMBLY,
} Split;

#define UNKNOWN_USEC (-1)

typedef struct {
    const Suite *suite;
    char *name;
    GPtrArray *tests;      /* borrowed, in the order of discovery */
    int64_t expected_usec; /* from the history, or UNKNOWN_USEC */
    bool alone;            /* nothing may run beside it, in any lane */
    GPtrArray *keys;       /* of char *: no other lane may run a unit that shares one */
    Needs needs;
    Tally results; /* so far */
} Unit;

Unit *unit_new(const Suite *suite, const char *name);
void unit_free(Unit *unit);
