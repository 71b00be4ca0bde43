/* The files, servers, mutexes and ports that a lane's hosts have used. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum {
    THING_SERVER,
    THING_PATH,
    THING_MUTEX,
    THING_PORT, /* that is bound inside the lane */
} ThingKind;

extern const char *const thing_kind_names[];

/* Why a run lets several hosts use a thing at once. */
typedef enum {
    EXEMPT_NOT,
    EXEMPT_DECLARED, /* a [shared] section says so */
    EXEMPT_LOG,      /* it is a log or a cache in the work tree */
    EXEMPT_TOOL,     /* it is one elsewhere, or the runtime's own */
} Exemption;

typedef struct {
    ThingKind kind;
    char *name;
    Exemption exemption;
    bool is_private; /* each lane has its own */
    bool is_changed; /* or held; otherwise it was only read, looked for or added to */
    bool is_folder;  /* it was renamed or deleted with all below it */
} Thing;

/* Things by name. */
typedef GHashTable Footprint;

Footprint *footprint_new(void);

/* Copies the thing, or adds what is new about it. */
void footprint_add(Footprint *footprint, const Thing *thing);

/* The borrowed Things that one of the two has changed and the other has used, each once. */
GPtrArray *footprint_clashes(Footprint *left, Footprint *right);

/* Whether a test in another lane could notice what is done to it. */
bool thing_is_outside(const Thing *thing);

bool footprint_changes_outside(Footprint *footprint, bool with_logs);
