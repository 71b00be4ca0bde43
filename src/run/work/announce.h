/* The events with which a round begins. */
#pragma once
#include "run/work/round.h"

/* After round_prepare: the selection, and the results that are settled before any test runs. */
void announce_round(const Round *round);
