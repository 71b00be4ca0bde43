/* Which host owns each thing outside the lanes. A path stands for all that is below it. */
#pragma once
#include "model/claim.h"

#include <stdbool.h>

typedef struct Ownership Ownership;

Ownership *ownership_new(void);
void ownership_free(Ownership *ownership);

typedef struct {
    void *host;
    const char *name; /* of the thing */
    const char *unit; /* that was running when the host took it; may be NULL */
} Owner;

/* What another host owns that keeps `host` from that claim; or NULL. */
const Owner *ownership_obstacle(const Ownership *ownership, const void *host, ClaimKind kind,
                                const char *name);

/* For a claim that has no obstacle. It borrows `unit`. */
void ownership_take(Ownership *ownership, void *host, const char *name, const char *unit);

void ownership_release(Ownership *ownership, const void *host);

/* Whether such a claim makes its host the owner, rather than only wait for one. */
bool claim_takes_ownership(ClaimKind kind);
