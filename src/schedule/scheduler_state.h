/* What the scheduler holds, for the files that implement it. */
#pragma once
#include "schedule/admission.h"
#include "schedule/backlog.h"

typedef struct {
    Backlog *backlog; /* NULL while the lane is idle */
    GPtrArray *units;
    bool alone, pollutes, is_apart;
    int64_t tests, guessed_tests, work_usec, wait_usec, began_at, ends_at;
} Lease;

/* The position of a batch after which its host runs nothing. */
#define NO_SUCCESSOR (-1)

typedef struct {
    const Backlog *backlog; /* which the lane has the services for; NULL before its first batch */
    int64_t position;       /* the greatest of its units' */
} LastBatch;

typedef struct Scheduler {
    GPtrArray *backlogs;
    Lease *leases;
    int lanes;
    bool avoids_hosts, keeps_whole;
    Admission *admission;       /* may be NULL */
    int64_t guessed_tests;      /* of all suites, taken or not */
    const Suite *urged;         /* or NULL */
    LastBatch *last;            /* of each lane */
    int limits[RESOURCE_COUNT]; /* 0 stands for 1 */
    int max_suites;
    int apart_cores;    /* as for scheduler_keep_apart; 0 for none */
    int64_t apart_usec; /* what the hosts of such units are expected to have cost */
    bool puts_failures_first;
} Scheduler;

/* Those of the backlog's resources that no further lane may use now. */
uint64_t scheduler_full_resources(const Scheduler *scheduler, const Backlog *backlog);

/* Whether a further lane may work on it now, by its resources and the limit on suites. */
bool scheduler_is_open(const Scheduler *scheduler, const Backlog *backlog);

/* How many lanes can ever work on the backlog at once. */
int scheduler_backlog_width(const Scheduler *scheduler, const Backlog *backlog);

/* A lease that is late is taken to need as long again as it is late. */
int64_t scheduler_lease_left(const Lease *lease, int64_t now);

int64_t scheduler_total_left(const Scheduler *scheduler, int64_t now);

/* Finds the ordered unit that follows the last one that the lane has taken. */
bool scheduler_find_next(const Scheduler *scheduler, int lane, const Backlog *backlog,
                         size_t *out_index);
