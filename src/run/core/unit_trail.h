/* Which unit a host has been at, and since when. Hosts do not say, so its results have to tell. */
#pragma once
#include "model/unit.h"

typedef struct {
    int64_t began_at;
    GHashTable *starts; /* each Unit with a result -> the latest time before it can have begun */
    GHashTable *in_request; /* the Units with a result in the current request */
    const Unit *last;       /* of those; or NULL */
    int64_t last_at;        /* of that result, or else of the request */
} UnitTrail;

UnitTrail trail_make(int64_t now);
void trail_clear(UnitTrail *trail);

void trail_begin_request(UnitTrail *trail, int64_t now);
/* `unit` may be NULL. */
void trail_add_result(UnitTrail *trail, const Unit *unit, int64_t now);

/* Those of a batch's Units that may be executing: in a test, or in a set-up or a teardown. `open`
 * and `running` are as batch.h gives them. */
GPtrArray *trail_at_work(const UnitTrail *trail, const GPtrArray *units, GHashTable *open,
                         GHashTable *running);

/* Adds to a set the Units with a result in the current request. */
void trail_add_request(const UnitTrail *trail, GHashTable *units);

/* A time before which none of that set of Units did anything. */
int64_t trail_began_at(const UnitTrail *trail, GHashTable *units);
