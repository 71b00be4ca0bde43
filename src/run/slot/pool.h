/* All of a run's slots. */
#pragma once
#include "run/slot/slot.h"

SlotPool pool_make(const Plan *plan, SlotListener listener);
void pool_clear(SlotPool *pool);

/* Makes the plan's slots and opens the first lane, which settles the isolation. */
bool pool_open(SlotPool *pool, GError **error);

/* The same with other mounts than the plan's, which it takes. */
bool pool_open_with(SlotPool *pool, GArray *mounts, GError **error);

/* Adds slots until there are that many. */
void pool_extend(SlotPool *pool, int count);

/* Ends every lane, so that each slot's next is a new one. */
void pool_renew(SlotPool *pool);

/* Ends every lane and keeps its files. No slot is left. */
void pool_close(SlotPool *pool);
