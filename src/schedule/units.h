/* Splits a suite's tests into units. */
#pragma once
#include "model/rules.h"
#include "model/unit.h"

/* Returns the Units of `tests`, which are of one suite, in the order of their first tests. With
 * `markers_hold`, the units carry the suite's "not in parallel" markers. */
GPtrArray *units_split(const GPtrArray *tests, const SuiteRules *rules, Split split,
                       bool markers_hold);

/* Gives the units those markers later. */
void units_mark(const GPtrArray *units, const SuiteRules *rules);

/* Unless it has it. */
void unit_add_key(Unit *unit, const char *key);
