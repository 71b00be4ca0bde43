/* The units of a queue, numbered and put in groups as every worker does. */
#pragma once
#include "base/json.h"
#include "run/plan/plan.h"

typedef struct {
    GPtrArray *units; /* by their numbers */
    SharePlanned share;
    json_t *groups, *seed; /* for QueueConfig, which takes them */
} Manifest;

Manifest manifest_make(const Plan *plan);
