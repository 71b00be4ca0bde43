/* What the units of each suite are known to share in a round. Such units have one key, so the
 * scheduler gives them to one lane at a time. This is the one file that changes a unit's keys and
 * needs after the selection. */
#pragma once
#include "run/monitor/claims.h"

typedef struct {
    SharedKind kind;
    char *name;        /* as shared_name_shown gives it */
    GHashTable *units; /* names */
    bool is_whole;     /* as in SharingFound */
    bool is_copied;    /* each lane has its own, in a copy of the output folder */
    bool is_seen;      /* in this round, and not only in the history */
} SharedUse;

typedef struct {
    PlannedSuite *planned;
    SuiteClaims *claims;
    char *key;
    GPtrArray *uses; /* of SharedUse */
    /* While it runs in one request: what is scheduled in the place of its units. */
    Unit *joined;
    bool is_joined_waiting;
    bool is_restarted;   /* some of its tests may have run before it was joined */
    size_t found, clean; /* as for presumes_all_share */
    bool is_presumed;
} SuiteSharing;

/* Starts from the history. With `may_join`, the suite may be made one request. */
SuiteSharing *sharing_new(const SlotPool *pool, const ClaimMonitor *claims, PlannedSuite *planned,
                          bool may_join);
void sharing_free(SuiteSharing *sharing);

/* Notes that these Units, and the one of that name, use the thing. Either may be NULL. */
SharedUse *sharing_note_use(SuiteSharing *sharing, ClaimKind kind, const char *name,
                            const GPtrArray *units, const char *unit_name);

/* Gives the Units the key. */
void sharing_mark(const SuiteSharing *sharing, const GPtrArray *units);
bool sharing_is_marked(const SuiteSharing *sharing, const Unit *unit);

/* Makes the suite one request from now on. */
void sharing_join(SuiteSharing *sharing);

/* The unit runs outside a lane from now on, and by itself. */
void sharing_move_outside(const SuiteSharing *sharing, const Unit *unit);

/* What the scheduler is to be given for some of the suite's Units. */
GPtrArray *sharing_to_schedule(SuiteSharing *sharing, const GPtrArray *units);

/* Whether the suite is scheduled as one unit. */
bool sharing_is_whole(const SuiteSharing *sharing);

/* A lane has taken a batch of the suite. */
void sharing_note_taken(SuiteSharing *sharing);
