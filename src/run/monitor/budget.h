/* Keeps a run within the machine: sets its budget, and ends the hosts that break it. */
#pragma once
#include "run/monitor/usage.h"

/* A lane's memory after its host's first batch and its last. */
typedef struct {
    int host; /* which of its slot's hosts that is */
    int64_t first_bytes, last_bytes;
    int rises;         /* in a row */
    bool is_releasing; /* its host and services are being ended, to free their memory */
} LaneMemory;

typedef struct {
    UsageMonitor *usage;
    int64_t memory_bytes; /* 0 for no limit */
    int oversized_units;
    Admission *admission; /* during a round */
    LaneMemory *lanes;    /* the same, for each lane of the plan */
} BudgetMonitor;

void budget_begin_round(BudgetMonitor *budget);
void budget_end_round(BudgetMonitor *budget);

/* Fills in its threads and its memory, and may lower its lanes. */
void budget_describe(const BudgetMonitor *budget, TestsSelected *selection);

/* Once the suite's units have their demands: those above the whole budget are to run alone. */
void budget_review(BudgetMonitor *budget, const PlannedSuite *planned);

/* When its batch has ended: replaces a host whose memory keeps growing. */
void budget_weigh_host(BudgetMonitor *budget, const Slot *slot);

/* For an idle slot: ends its host and services if their memory is needed. */
void budget_reclaim(BudgetMonitor *budget, Slot *slot);

static inline bool budget_is_releasing(const BudgetMonitor *budget, const Slot *slot)
{
    return budget->lanes[slot->number - 1].is_releasing;
}
