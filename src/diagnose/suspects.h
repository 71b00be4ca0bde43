/* The tests that may be behind a failure, and the set-ups in which to try them. */
#pragma once

#include "diagnose/trial_log.h"

/* The lists hold borrowed Tests, and never the target. */
typedef struct {
    const Test *target;
    const char *message; /* of its failure; may be NULL */
    GPtrArray *all;      /* in the order of discovery */
    GHashTable *apart;   /* those that a resource keeps from running beside it */
    GHashTable *costs;   /* Test -> usec, where known */
    int64_t most_usec;   /* for the others of one trial */

    /* From a recorded failure; else empty. In the order in which they ended. */
    GPtrArray *in_request, *in_lane;  /* before it */
    GPtrArray *in_threads, *in_lanes; /* beside it */
    int64_t failure_usec;             /* 0 without one */
} Suspects;

Suspects suspects_new(const Test *target, int64_t most_usec);
void suspects_clear(Suspects *suspects);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Suspects, suspects_clear)

/* Of Setup; it owns their lists. */
GArray *setups_new(void);

/* Each of these adds set-ups of that kind for `tests`, in their order. The first takes the
 * likeliest few, the second all of them in parts that a trial can afford, and the third a random
 * half. */
void setups_add_likeliest(GArray *setups, const Suspects *suspects, TrialKind kind,
                          const GPtrArray *tests);
void setups_add_all(GArray *setups, const Suspects *suspects, TrialKind kind,
                    const GPtrArray *tests);
void setups_add_half(GArray *setups, const Suspects *suspects, const GPtrArray *tests,
                     GRand *random);

/* Those of the target's class, or of its suite. */
GPtrArray *suspects_near(const Suspects *suspects, bool same_class);
