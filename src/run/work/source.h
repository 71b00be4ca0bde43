/* Where a dispatcher's slots get their work. `self` is the source's own state. */
#pragma once
#include "run/batch/lease.h"

typedef struct {
    /* At the start of each turn; may be NULL. It may stop the run. */
    void (*poll)(void *self);
    /* Gives idle slots their next batches, with dispatcher_start. */
    void (*offer)(void *self);
    void (*finish)(void *self, const Slot *slot, const BatchOutcome *outcome);
    /* After `finish`, for the Units of a withdrawn batch that have to run again. May be NULL where
     * no host is withdrawn. */
    void (*take_back)(void *self, const Slot *slot, const GPtrArray *units);
    /* The run is stopped: reports all that never started. May be NULL. */
    void (*drain)(void *self);
    /* Whether batches of that suite, or for NULL of any, may still come. If none may, hosts go. */
    bool (*has_more)(const void *self, const Suite *suite);
    /* At the end of each turn. `is_at_rest` tells that no host or service is left. */
    bool (*is_over)(void *self, bool is_at_rest);
} WorkSource;
