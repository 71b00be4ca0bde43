/* Batches that are fixed to their lanes and their order beforehand: by a seed, or by an earlier
 * run. The scheduler only says when each may go. */
#pragma once
#include "run/context.h"

/* Deals every subject's units to run->width lanes. */
Course *course_shuffled(Run *run, int seed);

/* Has run->request->replay in its own lane. */
Course *course_replayed(Run *run);
void course_free(Course *course);

size_t course_waiting(const Course *course);

/* Leases its next batch to each idle lane that may have it. */
void course_offer(Course *course);

/* Gives the scheduler all that waits, to be drained. */
void course_give_up(Course *course);

/* For each result of a host. A replay says once when they come in another order. */
void course_check_order(Course *course, const char *name);
