/* What a process in a lane is about to do, and may not before the run allows it. */
#pragma once

#include <stdbool.h>

typedef enum {
    CLAIM_FILE,       /* to write, rename or delete a file that every lane sees */
    CLAIM_FOLDER,     /* to rename or delete such a folder */
    CLAIM_NEW_FOLDER, /* to make one */
    CLAIM_MISSING, /* to write below one that is missing, perhaps since another host deleted it */
    CLAIM_APPEND,  /* to add to such a file, as any number of processes can at once */
    CLAIM_BULK,    /* to write many files in a folder; ALLOW_NAME spares it a claim for each */
    CLAIM_READ,    /* to read or look for a path that some host may have written */
    CLAIM_DIAL,    /* to try an address outside, at which nothing may answer */
    CLAIM_SERVER,  /* to use a server outside that does answer */
    CLAIM_MUTEX,   /* to open a machine-wide mutex of .NET */
    CLAIM_PRIVATE, /* to write a file, or bind a port, that is the lane's own */
    CLAIM_SETUID,  /* to execute a program that a lane would run without its privilege */
    CLAIM_LISTING, /* to read the list of processes or ports, of which a lane shows its own */
} ClaimKind;

typedef struct {
    ClaimKind kind;
    const char *name; /* an absolute path with no links, "localhost:5432", or a mutex's name */
    int process;      /* the id of the watched process that it is or descends from; else 0 */
    int ticket;       /* by which it is allowed */
    bool deletes;
} Claim;

/* Which later claims of the same process need not be made. */
typedef enum {
    ALLOW_ONCE,
    ALLOW_NAME, /* of this kind and name */
    ALLOW_KIND,
} Allowance;
