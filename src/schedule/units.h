/* Splits a suite's tests into units. */
#pragma once
#include "model/rules.h"
#include "model/unit.h"

/* Returns the Units of `tests`, which are of one suite, in the order of their first tests. With
 * `markers_hold`, the units carry the suite's "not in parallel" markers. */
GPtrArray *units_split(const GPtrArray *tests, const SuiteRules *rules, Split split,
                       bool markers_hold);

/* Makes a unit of each method of which `is_chosen` takes a test. What is left of a unit keeps its
 * name. A class with arguments stays as it is, since those may differ from host to host, and it is
 * then found only as a whole. */
void units_split_off_methods(GPtrArray *units, bool (*is_chosen)(const Test *test, void *data),
                             void *data);

/* Divides tests into the smallest groups, of Test, that a host can be asked for: each that
 * `is_chosen` takes with those that have its id, or in NUnit its name, and each run of the others.
 */
GPtrArray *units_single_out(const GPtrArray *tests, bool (*is_chosen)(const Test *test, void *data),
                            void *data);

/* Gives the units those markers later. */
void units_mark(const GPtrArray *units, const SuiteRules *rules);

/* Unless it has it. */
void unit_add_key(Unit *unit, const char *key);
