/* The usual source: one scheduler has all units, and chooses each batch as a lane asks. */
#pragma once
#include "run/work/round.h"

/* Returns when each test is accounted for and every host has exited. */
void local_run(Round *round);
