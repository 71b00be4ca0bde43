/* Decides which units an idle lane takes next. It is handed the time and reads nothing.
 *
 * The longest units go first. A batch is a fraction of each lane's share of what is left, so
 * batches shrink toward the end, but not below the size that pays for a request. The units
 * of a batch have the same needs.
 *
 * Units that have positions go in their order instead. A lane goes on from its last batch while it
 * can, since beginning anywhere else costs a new host.
 *
 * A unit that pollutes is a batch by itself, and the caller ends its host after it.
 */
#pragma once
#include "model/unit.h"
#include "schedule/admission.h"
#include "schedule/suite_costs.h"

typedef struct Scheduler Scheduler;

/* With `avoids_hosts`, lanes stay idle when there is too little work to pay for their hosts. */
Scheduler *scheduler_new(int lanes, bool avoids_hosts);
void scheduler_free(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_free)

/* Adds the units of one suite, which must outlive the scheduler. */
void scheduler_add(Scheduler *scheduler, const GPtrArray *units, SuiteCosts costs);

/* From now on the caller adds one batch at a time, and a lane takes as much of it as it may. */
void scheduler_keep_whole(Scheduler *scheduler);

/* From now on a slow unit is a batch by itself, with a host of its own, for as long as starting
 * those hosts on that many cores is a small part of the run. With APART_ALL, every unit is. */
enum {
    APART_ALL = -1
};
void scheduler_keep_apart(Scheduler *scheduler, int cores);
/* From now on the units that failed last go before all others, whatever that costs. */
void scheduler_put_failures_first(Scheduler *scheduler);

/* From now on a lane gets only what that admits. It must outlive the scheduler. */
void scheduler_govern(Scheduler *scheduler, Admission *admission);

/* How many lanes the work that waits can keep busy. */
int scheduler_width(const Scheduler *scheduler);

/* How many lanes may use that resource at once. The default is 1. */
void scheduler_limit(Scheduler *scheduler, unsigned resource, int lanes);

/* How many suites may have batches at once. The default, 0, is any number. */
void scheduler_limit_suites(Scheduler *scheduler, int suites);

/* Units that the lane had taken wait again. It has lost its host, and so its place in the order. */
void scheduler_return(Scheduler *scheduler, int lane, const GPtrArray *units);

/* The next lane that asks gets one unit of the suite, whatever the machine has room for. */
void scheduler_urge(Scheduler *scheduler, const Suite *suite);

/* Units have been given markers since they were added. */
void scheduler_reconsider(Scheduler *scheduler);

/* The resources that waiting units need and that are in full use. */
uint64_t scheduler_awaited(const Scheduler *scheduler);

/* Whether units wait for one that runs alone, or to run alone, or for a key. */
bool scheduler_awaits_markers(const Scheduler *scheduler);

/* The next batch for an idle lane (from 0), as borrowed Units of one suite; NULL when the lane
 * should wait and ask again. `warm` is the suite for which it has a host, or NULL. */
GPtrArray *scheduler_take(Scheduler *scheduler, int lane, const Suite *warm, int64_t now);

/* Whether the unit that follows the lane's last batch waits. Such a lane has to ask before others,
 * which leave that unit alone only while the lane is busy. */
bool scheduler_can_continue(const Scheduler *scheduler, int lane);

/* Whether the lane's batch has many tests, each of which is expected to cost less than reporting it
 * by itself. */
bool scheduler_has_quick_tests(const Scheduler *scheduler, int lane);

/* Whether its tests are expected to compute for seconds, beside what their host spends on them. */
bool scheduler_computes_long(const Scheduler *scheduler, int lane);

/* Whether it is to have a host of its own. */
bool scheduler_is_apart(const Scheduler *scheduler, int lane);

/* What a new host has added to the lane's batch. */
void scheduler_note_host_start(Scheduler *scheduler, int lane, int64_t usec);

/* The lane's batch is over. `test_usec` went to its tests and `request_usec` to the request;
 * either may be UNKNOWN_USEC. */
void scheduler_finish(Scheduler *scheduler, int lane, int64_t test_usec, int64_t request_usec);

/* How many units no lane has taken: of one suite, or of all for NULL. */
size_t scheduler_waiting(const Scheduler *scheduler, const Suite *suite);

/* The expected time of the suite's longest unit that may go to any lane; 0 when none waits. */
int64_t scheduler_longest_usec(const Scheduler *scheduler, const Suite *suite);

/* Removes and returns the units that no lane has taken: of one suite, or of all for NULL. */
GPtrArray *scheduler_drain(Scheduler *scheduler, const Suite *suite);

/* The predicted time until all is done, or UNKNOWN_USEC while that would be a guess. */
int64_t scheduler_time_left(const Scheduler *scheduler, int64_t now);
