/* A sink that holds a worker's results back from its reports until the queue says that they count.
 * The console gets each at once. One that is outside any claimed unit is handed in at once. */
#pragma once
#include "queue/queue.h"
#include "run/slot/slot.h"

typedef struct HoldBack HoldBack;

/* Pushes itself. */
HoldBack *hold_back_new(const SlotPool *pool, Queue *queue);

/* Gives the reports all that is still held, pops itself and is freed. */
void hold_back_close(HoldBack *hold_back);

/* Starts a claimed unit's piece. `failures` are lines of the log from its lost workers, or NULL.
 * False when it has one already. */
bool hold_back_open(HoldBack *hold_back, const Unit *unit, size_t number, const char *failures);

/* Hands in the unit's piece. With `is_leaving`, one that is unfinished and has no failure is left
 * for another worker. */
void hold_back_seal(HoldBack *hold_back, const Unit *unit, bool is_leaving);

/* For QueueListener. */
void hold_back_settle(HoldBack *hold_back, const char *name, bool counts);
void hold_back_adopt(HoldBack *hold_back, const char *piece, const char *events);
