/* Deals units to lanes in batches, by a seed and nothing else. */
#pragma once
#include "model/unit.h"

typedef struct {
    int lane;         /* from 0 */
    GPtrArray *units; /* borrowed, of one suite and with the same needs */
} Deal;

/* Deals, in the order in which each lane is to take its own. The order of `units` does not matter.
 */
GArray *shuffle_deal(const GPtrArray *units, int lanes, int seed);
