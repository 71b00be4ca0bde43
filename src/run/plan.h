/* From discovered tests to scheduled units. */
#pragma once
#include "run/context.h"

/* Settles how suites are split and how many threads their hosts get. Needs run->isolated. */
void plan_width(Run *run);

/* Selects the tests and splits them into each subject's units. */
bool plan_units(Run *run, GError **error);

/* Makes run->scheduler and announces the selection. */
void plan_schedule(Run *run);
