/* The units of a queue, numbered and put in lines as every worker does. */
#pragma once
#include "base/json.h"
#include "run/share.h"

typedef struct {
    GPtrArray *units; /* by their numbers */
    SharePlanned share;
    json_t *lines, *seed; /* for QueueConfig, which takes them */
} Roster;

Roster roster_make(Run *run);
