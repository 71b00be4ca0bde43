/* Cuts the waiting units of an ordered suite into slices that all end at about the same time. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_HOST_AHEAD (-1)

/* A unit that waits. */
typedef struct {
    int64_t position;
    int64_t usec;
    bool failed_last;
    /* When the host that has the unit before it will be free to go on; or NO_HOST_AHEAD. */
    int64_t reached_usec;
} SliceUnit;

/* The indexes [first, end) of units with adjacent positions. */
typedef struct {
    size_t first, end;
    int64_t usec;
} Slice;

/* The longest slice that begins at `first`. `units` are SliceUnits, by position. */
Slice partition_range_at(const GArray *units, size_t first);

/* Returns the Slices that need a new host; the hosts that run go on with all else. `starts` has an
 * int64_t for each lane that could have a new host: when that host would be ready. It is not empty.
 * A lane's next host takes `host_usec` more. There is no gain in ending before `least_usec`. */
GArray *partition_plan(const GArray *units, const GArray *starts, int64_t host_usec,
                       int64_t least_usec);
