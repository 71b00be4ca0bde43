/* Tests that run and are reported, but do not fail the run until a date. */
#pragma once
#include "run/core/sink.h"
#include "run/info/run_info.h"

typedef struct {
    Sink sink;
    const RunInfo *info;
} Quarantine;

/* Its sink makes a failure of a quarantined test a skip that keeps its detail. */
Quarantine quarantine_make(const RunInfo *info);
