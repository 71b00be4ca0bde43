/* Which experiments to make, in which order, and what they come to. */
#pragma once

#include "diagnose/bisect.h"
#include "diagnose/suspects.h"

typedef enum {
    CAUSE_BROKEN,
    CAUSE_POLLUTED,
    CAUSE_DEPENDENT,
    CAUSE_CONFLICT,
    CAUSE_LOAD,
    CAUSE_ISOLATION,
    CAUSE_RANDOM,
    CAUSE_UNREPRODUCED,
    CAUSE_UNKNOWN, /* it gave no result, or the search ended on a lead */
} Cause;

/* Ends in NULL, at CAUSE_UNKNOWN. */
extern const char *const cause_names[];

typedef struct {
    Cause cause;
    Bisection bisection;
    bool is_cut_short; /* the budget did not reach to every suspect */
} Finding;

Finding search_cause(TrialLog *log, const Suspects *suspects, bool may_go_outside, uint32_t seed);

/* The round time that a failure's duration is just above, as when a deadline passed; or 0. */
int64_t search_deadline_behind(int64_t failure_usec);

/* How long to pause a starved test, to be past the deadline that such a failure may have had. */
int64_t search_pause(int64_t failure_usec);
