/* One suite's waiting units of the same needs. Unless they have an order, they either all compute
 * or all do not. */
#pragma once

#include "model/unit.h"
#include "schedule/suite_costs.h"

typedef struct {
    const Suite *suite;
    Needs needs;
    bool computes;
    SuiteCosts costs;
    bool request_measured;
    GPtrArray *alone, *keyed, *known, *guessed; /* each ends in the unit to take first */
    GPtrArray *ordered; /* unmarked units that have a position, by that; in place of the last two */
    int64_t jump_usec;  /* what a new host has been seen to cost in this run; or 0 */
    int64_t known_usec; /* of the waiting units that have a history */
    int64_t cpu_usec, sampled_usec; /* of those among them whose CPU time is known */
    int failed_last;                /* the same, in units */
    int64_t guessed_tests;          /* in the waiting units that have none */
    int64_t wait_usec;              /* the same */
    int64_t seen_usec, seen_tests;  /* the sample from which the rest of their time is guessed */
    double seen_waits, kept_waits; /* in tests: those finished that had waits, and that took them */
} Backlog;

Backlog *backlog_new(const Unit *unit, SuiteCosts costs);
void backlog_free(void *data);
int64_t backlog_test_usec(const Backlog *backlog);
int64_t backlog_unit_usec(const Backlog *backlog, const Unit *unit);
int64_t backlog_usec(const Backlog *backlog);

/* Adds tests that have taken `usec`, and whose code spells out `wait_usec`, to the sample. */
void backlog_add_sample(Backlog *backlog, int64_t tests, int64_t usec, int64_t wait_usec);
size_t backlog_units(const Backlog *backlog);

/* Whether some units have no history, and their waits are the smaller part of their time. */
bool backlog_is_guess(const Backlog *backlog);
bool backlog_is_blind(const Backlog *backlog);
int64_t backlog_host_usec(const Backlog *backlog);
void backlog_count(Backlog *backlog, const Unit *unit, int64_t sign);
void backlog_file(Backlog *backlog, Unit *unit);

/* The array that ends in the longest unmarked unit that has no position, or NULL. */
GPtrArray *backlog_longest(const Backlog *backlog);

/* Of all unmarked units. */
int64_t backlog_longest_usec(const Backlog *backlog);
void backlog_sort(Backlog *backlog);

/* Finds the ordered unit that has that position. */
bool backlog_find(const Backlog *backlog, int64_t position, size_t *out_index);

/* Whether it is the backlog for the unit. */
bool backlog_takes(const Backlog *backlog, const Unit *unit);

/* Whether a lane can take from both with one host and the same services. */
bool backlog_is_like(const Backlog *backlog, const Suite *suite, Needs needs);
