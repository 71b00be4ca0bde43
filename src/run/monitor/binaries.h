/* Makes a run void when its binaries change under it. */
#pragma once
#include "run/plan/plan.h"

typedef struct {
    const Plan *plan;
    GPtrArray *changed_files; /* borrowed from the suites' fingerprints */
    int64_t next_at;
} BinaryMonitor;

/* Has each output folder fingerprinted. */
BinaryMonitor binaries_watch(const Plan *plan);
void binaries_clear(BinaryMonitor *monitor);

/* For a host that starts or has ended. */
void binaries_check(BinaryMonitor *monitor, const PlannedSuite *planned);

/* Checks every folder, but only as often as takes a hundredth of the time. */
void binaries_tick(BinaryMonitor *monitor);

/* Checks every folder a last time, and lists the files that have changed. */
void binaries_finish(BinaryMonitor *monitor);

/* After binaries_watch and discovery. It is the same wherever the files are. */
uint64_t binaries_hash(const PlannedSuite *planned);
