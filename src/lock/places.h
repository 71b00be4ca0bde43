/* The lock's queue as the kernel keeps it: one-byte read locks on a folder. The kernel drops a lock
 * with the last copy of its descriptor, so nothing is ever stale, and a read-only tree will do. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A number in the order of arrival, then a pid. Later places are greater, and none is 0. */
typedef int64_t Place;
#define PLACE_END (INT64_C(1) << 56)

/* Those who run under a holder queue among themselves, one level deeper. */
enum {
    PLACE_LEVELS = 32
};

/* Everyone marks a place as present. Those who need the lock alone mark it as exclusive too. */
typedef enum {
    MARK_PRESENT,
    MARK_EXCLUSIVE,
} Mark;

/* The place of `pid` behind `last`, which is 0 for an empty queue. */
Place place_behind(Place last, pid_t pid);
/* The least of the places that drew the same number. */
Place place_floor(Place place);
pid_t place_pid(Place place);

/* Sets errno on failure. */
bool place_mark(int fd, int level, Mark mark, Place place);
void place_unmark(int fd, int level, Mark mark, Place place);

/* These two see every mark but those made through `fd`. */
bool places_any(int fd, int level, Mark mark, Place from, Place before);
/* The Places, in order. */
GArray *places_list(int fd, int level, Mark mark);
