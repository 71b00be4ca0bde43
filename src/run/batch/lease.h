/* A slot's time with one batch: does what the batch asks for, and tells it what happens. */
#pragma once
#include "lane/usage.h"
#include "run/core/checklist.h"
#include "run/core/claim_policy.h"
#include "run/core/suite_progress.h"
#include "run/monitor/claims.h"
#include "run/slot/slot.h"

typedef struct Lease Lease;

typedef struct {
    GPtrArray *units; /* of one suite */
    SlotOptions options;
    bool is_whole;              /* its one unit stands for all of its suite's */
    bool is_restart;            /* what its suite has left in lanes so far is void */
    const ClaimMonitor *claims; /* NULL where a lane is to hide what it hides */
    SuiteProgress *progress;
    Checklist *checklist; /* on which it ticks off the tests that are owed no result; or NULL */
    bool has_quick_tests; /* as the scheduler says */
} Assignment;

typedef struct {
    const GPtrArray *units;
    BatchFinished times;
    int64_t test_usec, request_usec; /* as for scheduler_finish */
    int64_t began_at;
    int64_t service_usec; /* that it waited for services */
} BatchOutcome;

/* Takes the units. `resident_bytes` is what the lane holds now. */
Lease *lease_new(Slot *slot, Assignment work, int64_t resident_bytes);

/* Does what can be done now, and returns whether it is over. With `has_more`, another batch of its
 * suite may follow. */
bool lease_advance(Lease *lease, bool has_more);

/* Takes a sample, as a UsageTaker does. */
bool lease_add_usage(Lease *lease, Usage used);

/* Ends it now. Tests that have no result are reported as not run, for that reason. */
void lease_abandon(Lease *lease, const char *reason);

/* Before that, the stacks of a lease that has been busy can be taken, for its running tests. */
int64_t lease_busy_usec(const Lease *lease);
void lease_ask_for_stacks(Lease *lease);
bool lease_awaits_stacks(const Lease *lease);

HostProgress lease_progress(const Lease *lease);
const GPtrArray *lease_units(const Lease *lease);

/* Its host has been held for this long. */
void lease_pause(Lease *lease, int64_t usec);

/* The Units that may have made the call that its host is held in. */
GPtrArray *lease_units_at_work(const Lease *lease);

/* The unit of a test that skipped itself after it read a list which a lane cuts short; or NULL. The
 * lease goes no further, and has to be withdrawn. */
const Unit *lease_misled_unit(const Lease *lease);

/* Fails the test that its host is running, with that reason. */
void lease_refuse(Lease *lease, const char *reason);

/* Ends its host and its lane at once, and so it is over. Returns the Units that have to run again:
 * those in `again`, and all that have not finished. */
GPtrArray *lease_withdraw(Lease *lease, const GPtrArray *again);

/* Both once it is over. The outcome borrows from it. */
BatchOutcome lease_outcome(const Lease *lease);
void lease_free(Lease *lease);
