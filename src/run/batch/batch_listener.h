/* Turns what a batch reports into the run's events. */
#pragma once
#include "run/core/batch_spec.h"
#include "run/core/checklist.h"
#include "run/slot/slot.h"

typedef struct {
    Slot *slot;
    Checklist *checklist; /* may be NULL */
} BatchOwner;

/* For the work that the slot has begun. `owner` must outlive the batch. */
BatchSpec batch_spec_for(BatchOwner *owner, PlannedSuite *planned, SuiteProgress *progress);
