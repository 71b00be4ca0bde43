/* The units of a queue, numbered and put in lines as every worker does. */
#pragma once
#include "base/json.h"
#include "run/plan/plan.h"

typedef struct {
    GPtrArray *units; /* by their numbers */
    SharePlanned share;
    json_t *lines, *seed; /* for QueueConfig, which takes them */
} Manifest;

Manifest manifest_make(const Plan *plan);
