/* Whether the machine has room for another unit. It is told what the lanes use, and reads nothing.
 */
#pragma once

#include "model/unit.h"

typedef struct {
    int lanes, cores;
    int threads;          /* for all lanes together; 0 leaves the CPU ungoverned */
    int64_t memory_bytes; /* 0 for no limit */
} Budget;

typedef struct Admission Admission;

Admission *admission_new(Budget budget);
void admission_free(Admission *admission);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Admission, admission_free)

/* How many tests each of its hosts runs at once. The default is 1. */
void admission_set_threads(Admission *admission, const Suite *suite, int threads);

typedef struct {
    bool is_starting; /* its host or its services; that takes a core */
    int cpu_percent;
    int64_t resident_bytes;
} LaneLoad;

/* For each lane (from 0), busy or not, over the last `usec`; and then for the machine. */
void admission_observe(Admission *admission, int lane, LaneLoad load, int64_t usec);
void admission_observe_machine(Admission *admission, int outside_percent, bool lacks_memory,
                               int64_t usec);

/* Whether an idle lane may begin a batch with the unit, or a busy one add it to its batch. A lane
 * is warm when it has a host for the suite. With no lane busy the answer is always yes. */
bool admission_admits(const Admission *admission, int lane, const Unit *unit, bool is_warm);
void admission_add(Admission *admission, int lane, const Unit *unit, bool is_warm);
void admission_release(Admission *admission, int lane);

/* Whether fewer hosts are starting than there are cores. */
bool admission_may_start_host(const Admission *admission);

/* Whether the lanes, and other programs, leave half a core or more. */
bool admission_has_idle_cpu(const Admission *admission);

typedef enum {
    LIMIT_NONE,
    LIMIT_LANES, /* or threads */
    LIMIT_OTHER_PROGRAMS,
    LIMIT_MEMORY,
    LIMIT_MARKERS, /* which only the scheduler knows */
    LIMIT_COUNT,
} Limit;

/* What, besides the CPU, keeps out a further lane like those that are busy. */
Limit admission_limit(const Admission *admission);

/* Whether an idle lane's host holds memory that other work needs. */
bool admission_wants_back(const Admission *admission, int lane);

/* A unit that keeps a core busy. */
bool demand_computes(Demand demand);

/* The CPU that the unit is expected to take: its own, or else what its suite has taken so far. */
int admission_cpu_percent(const Admission *admission, const Suite *suite, Demand demand);

/* How many lanes the suite can have when each takes that much CPU. */
int admission_width(const Admission *admission, const Suite *suite, int cpu_percent);

/* How long after the last of `busy` lanes the next is likely to be admitted. */
int64_t admission_start_gap(const Admission *admission, int64_t host_usec, int64_t busy);
