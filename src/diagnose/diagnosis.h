/* A finding with all that is said about it. */
#pragma once

#include "diagnose/past_run.h"
#include "diagnose/search.h"
#include "run/plan/plan.h"

typedef struct {
    const char *kind; /* "test", "server", "port", "path" or "network" */
    char *name;
    const char *suite; /* of a test; else NULL */
} Culprit;

typedef struct {
    const Target *target;
    const TrialLog *log;
    const Finding *finding;
    const char *from_run; /* the id of the recorded failure's; or NULL */
    int64_t usec;
    GArray *culprits;
    GPtrArray *notes;
    const char *message; /* of a failure that an experiment gave; or NULL */
    char *command;
} Diagnosis;

/* Fills in the members from `culprits` on. */
void diagnosis_complete(Diagnosis *diagnosis, const Plan *plan, const Suspects *suspects,
                        bool may_go_outside);
void diagnosis_clear(Diagnosis *diagnosis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diagnosis, diagnosis_clear)
