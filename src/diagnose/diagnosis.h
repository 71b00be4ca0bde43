/* A finding with all that is said about it. */
#pragma once

#include "diagnose/past_run.h"
#include "diagnose/search.h"
#include "run/plan/plan.h"

typedef struct {
    const char *kind; /* "test", "network", or one of thing_kind_names */
    char *name;
    const char *suite; /* of a test; else NULL */
    bool is_used_by_both;
    bool is_declared_shared;
} Culprit;

GArray *culprits_new(void);

/* `contended` may be NULL. */
void culprits_add_contended(GArray *culprits, const GArray *contended);

/* How the search came to its end. */
typedef enum {
    ENDING_ANSWER,
    ENDING_BUDGET,
    ENDING_RUN_TIMEOUT,
    ENDING_CANCELLED,
    ENDING_NO_RESULTS, /* the test too seldom passed or failed */
} Ending;

static inline bool ending_is_spent_budget(Ending ending)
{
    return ending == ENDING_BUDGET || ending == ENDING_RUN_TIMEOUT;
}

typedef struct {
    const Target *target;
    const TrialLog *log;
    const Finding *finding;
    const char *from_run; /* the id of the recorded failure's; or NULL */
    int64_t usec;
    Ending ending;
    GArray *culprits;
    GPtrArray *notes;
    const char *message; /* of a failure that an experiment gave; or NULL */
    char *command;
    bool is_reproduced; /* an experiment has failed as the command runs it */
} Diagnosis;

/* Fills in the members from `culprits` on. */
void diagnosis_complete(Diagnosis *diagnosis, const Plan *plan, const Suspects *suspects,
                        bool may_go_outside);
void diagnosis_clear(Diagnosis *diagnosis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diagnosis, diagnosis_clear)
