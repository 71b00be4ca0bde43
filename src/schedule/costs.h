/* What a durations file says that tests will take. Equal on every machine. */
#pragma once
#include "formats/durations.h"
#include "model/unit.h"

typedef struct Costs Costs;

/* Borrows `durations`. With NULL, every test costs the same. */
Costs *costs_new(const Durations *durations);
void costs_free(Costs *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Costs, costs_free)

/* Divides a class's time among `members`, which are all of its discovered Tests. */
void costs_add_class(Costs *costs, const GPtrArray *members);

/* Never 0. A test of an unknown class takes the file's mean. Adds how many of the unit's tests are
 * known to `known`, unless that is NULL. */
int64_t costs_of_unit(const Costs *costs, const Unit *unit, int64_t *known);
