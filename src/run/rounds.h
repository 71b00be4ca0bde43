/* Runs the selection once, or again and again, each time in new lanes. */
#pragma once
#include "run/context.h"

/* Returns when every test is accounted for, and every failure judged. */
void rounds_run(Run *run);
