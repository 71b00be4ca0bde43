/* Answers the claims of a run's hosts. One that needs no more than a look at who owns what is
 * allowed at once. Any other is held: until its owner has ended, or for run/work/conflicts.c. */
#pragma once
#include "config/sharing_rules.h"
#include "run/core/ownership.h"
#include "run/slot/slot.h"

/* What is known of one suite's use of the outside. */
typedef struct {
    Ownership *ownership;
    GHashTable *writers; /* path -> the serial of the first Claimant to write it */
    GHashTable *watched; /* name -> whether a host has claimed it */
    /* Whether claims wait for a ruling on the assembly's set-up, and on its teardown. */
    bool checks_set_up, checks_teardown;
} SuiteClaims;

#define REMEMBERED_LISTINGS 32

/* A host's process, from its first claim to its end. */
typedef struct {
    Slot *slot;
    int process;
    size_t serial;
    const PlannedSuite *planned;
    SuiteClaims *suite;
    bool has_changed_outside;
    bool is_contested; /* it has met another host, as the owner or not */
    int private_claims;
    GPtrArray *new_folders; /* that it made while the set-up was checked */
    int64_t listed_at[REMEMBERED_LISTINGS];
    size_t listings;
    int64_t held_usec; /* since the last failure that told of it */
    char *held_for;    /* the thing that it waited for last, or NULL */
} Claimant;

/* What a held claim has yet to get a ruling on, in this order. */
typedef enum {
    QUESTION_SETUID = 1,
    QUESTION_SET_UP = 2,
    QUESTION_REWRITE = 4,
    QUESTION_COPY = 8, /* it would change the real output folder, of which lanes now have copies */
} Question;

typedef struct {
    Claimant *claimant;
    ClaimKind kind;
    char *name;
    int ticket;
    int64_t since;
    bool deletes;
    unsigned questions;
} HeldClaim;

typedef struct {
    const SlotPool *pool;
    SharingRules *rules;
    GHashTable *suites; /* PlannedSuite -> SuiteClaims */
    Ownership *mutexes; /* which hold across suites */
    GPtrArray *claimants;
    size_t serials;
    GPtrArray *held; /* of HeldClaim, the oldest first */
    int64_t advanced_at;
    GHashTable *public_servers; /* that any host has used */
} ClaimMonitor;

ClaimMonitor claims_watch(const SlotPool *pool);
void claims_clear(ClaimMonitor *monitor);

/* As in SlotListener. */
void claims_on_claim(ClaimMonitor *monitor, Slot *slot, const Claim *claim);
void claims_on_end(ClaimMonitor *monitor, const Slot *slot, int process);
bool claims_own_output(const ClaimMonitor *monitor, const PlannedSuite *planned);
void claims_add_hints(const ClaimMonitor *monitor, const Slot *slot, GString *message);

/* Allows what no longer has to wait, and asks each idle owner that is waited for to exit. Returns
 * the time since the last call, for which the rest have been held. */
int64_t claims_advance(ClaimMonitor *monitor);

SuiteClaims *claims_of_suite(const ClaimMonitor *monitor, const PlannedSuite *planned);

/* The slot's current host, if it has made a claim; or NULL. */
Claimant *claims_claimant_in(const ClaimMonitor *monitor, const Slot *slot);

/* Whether its host would not need it if the lane had its own copy of the output folder. */
bool claim_is_on_output(const HeldClaim *held);

/* The Owner that the claim waits for, whose host is a Claimant; or NULL. */
const Owner *claims_obstacle(const ClaimMonitor *monitor, const HeldClaim *held);

/* Whether that owner waits, itself or through others, for the claim's own host. */
bool claims_is_deadlock(const ClaimMonitor *monitor, const HeldClaim *held);

/* Whether its host has no batch to finish. */
bool claimant_is_ending(const Claimant *claimant);

/* Whether it read a list of processes or ports in that time, by the real clock. */
bool claimant_has_listed(const Claimant *claimant, int64_t after, int64_t until);

SharedKind shared_kind_of(ClaimKind kind);

/* The name as lanes may write it down: a path may be made of a secret value. */
char *shared_name_shown(SharedKind kind, const char *name);
