/* A slot's time with one batch: does what the batch asks for, and tells it what happens. */
#pragma once
#include "lane/usage.h"
#include "run/core/checklist.h"
#include "run/core/suite_progress.h"
#include "run/slot/slot.h"

typedef struct Lease Lease;

typedef struct {
    GPtrArray *units; /* of one suite */
    SlotOptions options;
    SuiteProgress *progress;
    Checklist *checklist; /* on which it ticks off the tests that are owed no result; or NULL */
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

/* Both once it is over. The outcome borrows from it. */
BatchOutcome lease_outcome(const Lease *lease);
void lease_free(Lease *lease);
