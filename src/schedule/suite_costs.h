/* What a suite costs on top of its tests. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t host_start_usec; /* 0 when unknown */
    int64_t request_usec;    /* what a batch costs on top of its tests; 0 when unknown */
} SuiteCosts;
