/* A worker's results, held back from its reports until the queue says that they count. The console
 * gets each at once. */
#pragma once
#include "queue/queue.h"
#include "run/context.h"

typedef struct Escrow Escrow;

Escrow *escrow_new(Run *run, Queue *queue);
void escrow_free(Escrow *escrow);

/* Starts a claimed unit's piece. `failures` are lines of the log from its lost workers, or NULL.
 * False when it has one already. */
bool escrow_open(Escrow *escrow, const Unit *unit, size_t number, const char *failures);

/* Takes a TEST_FINISHED. One that is outside any claimed unit is handed in at once. */
void escrow_take(Escrow *escrow, const Event *event);

/* Hands in the unit's piece. With `is_leaving`, one that is unfinished and has no failure is left
 * for another worker. */
void escrow_seal(Escrow *escrow, const Unit *unit, bool is_leaving);

/* For QueueListener. */
void escrow_settle(Escrow *escrow, const char *name, bool counts);
void escrow_adopt(Escrow *escrow, const char *piece, const char *events);

/* At the end: gives the reports all that is still held. */
void escrow_close(Escrow *escrow);
