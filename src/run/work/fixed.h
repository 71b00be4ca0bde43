/* The source for batches whose lanes and order are fixed beforehand: by a seed, or by an earlier
 * run. The scheduler only says when each may go. */
#pragma once
#include "run/work/round.h"

/* As local_run. With a `seed` of 0, it makes the requests of the run's replay in their own lane. */
void fixed_run(Round *round, int seed);
