/* A run as one part of a whole that other machines share. */
#pragma once
#include "run/plan/plan.h"
#include "schedule/shards.h"

/* A WeightedUnit for each unit, the heaviest first. Its weight rests on --durations and nothing
 * local; without that file its time is the history's, and *out_has_times tells whether there is
 * any. */
GArray *shard_weigh_units(const Plan *plan, bool *out_has_times);

/* Announces how the shards divide the units, and returns the set of those that are this one's. */
GHashTable *shard_take(const Plan *plan);
