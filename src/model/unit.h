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

/* What a unit has used of its lane, services included. 0 is unknown. */
typedef struct {
    int cpu_percent; /* of one core; at least 1 when known */
    int64_t peak_bytes;
    int64_t grown_bytes; /* what it added to what the lane held before */
} Demand;

typedef struct {
    const Suite *suite;
    char *name;
    GPtrArray *tests; /* borrowed, in the order of discovery */
    /* Where hosts have to keep to the suite's order: its place among the selected units, from 1.
     * Otherwise 0. */
    int64_t position;
    int64_t expected_usec; /* from the history, or UNKNOWN_USEC */
    int64_t wait_usec;     /* of its tests */
    bool alone;            /* nothing may run beside it, in any lane */
    GPtrArray *keys;       /* of char *: no other lane may run a unit that shares one */
    Needs needs;
    Demand demand;
    bool failed_last; /* in the run before this one */
    bool pollutes;    /* no other unit may follow it on its host, or in its lane */
    /* With --affected. */
    char *affected_by; /* why it has to run, as a clause; else NULL */
    bool is_unaffected;
} Unit;

Unit *unit_new(const Suite *suite, const char *name);
void unit_free(Unit *unit);

/* For sorting an array of Units. */
int unit_compare_positions(const void *left, const void *right);
