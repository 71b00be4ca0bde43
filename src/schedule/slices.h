/* Where a new host is to begin, in a suite whose hosts each run a contiguous slice of its order. */
#pragma once
#include "schedule/partition.h"

typedef struct {
    int64_t target_usec;    /* what each lane would still have to do, if all ended together */
    int64_t host_usec;      /* what the new host takes to start */
    bool is_guess;          /* the times are not from a history */
    bool must_gain;         /* no slice is better than one that another host would end as soon */
    const GArray *starts;   /* as for partition_plan, with this lane */
    int64_t next_host_usec; /* what any lane's further host takes */
} SliceTerms;

/* `units` are SliceUnits in the order of their positions. Returns whether a new host should start,
 * and then sets its slice. Where no host is ahead of some unit, one should. Only a slice that is
 * planned from known times has an end and a time; in any other both are 0. */
bool slice_choose(const GArray *units, SliceTerms terms, Slice *out_slice);

/* For hosts whose number nobody knows, each of which goes on until it meets another's units. Ranks
 * each of `count` adjacent units as a place to begin: the first one highest, and then the cuts that
 * halve the longest time that is still in one piece. */
void slice_rank_starts(const int64_t *usec, size_t count, int64_t *out_ranks);
