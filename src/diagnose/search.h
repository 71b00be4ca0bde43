/* Which experiments to make, in which order, and what they come to. */
#pragma once

#include "diagnose/bisect.h"
#include "diagnose/contention.h"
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
    CAUSE_UNKNOWN, /* too few experiments gave a result, or the search was cut off */
} Cause;

/* Ends in NULL, at CAUSE_UNKNOWN. */
extern const char *const cause_names[];

typedef struct {
    Cause cause;
    Bisection bisection;
    GArray *contended;  /* in a conflict; or NULL */
    bool is_cut_short;  /* the budget did not reach to every suspect */
    bool is_unfinished; /* it has no cause, and had experiments left to make */
} Finding;

void finding_clear(Finding *finding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Finding, finding_clear)

Finding search_cause(TrialLog *log, const Suspects *suspects, bool may_go_outside, uint32_t seed);

/* The round time that a failure's duration is just above, as when a deadline passed; or 0. */
int64_t search_deadline_behind(int64_t failure_usec);

/* How long to pause a starved test, to be past the deadline that such a failure may have had. */
int64_t search_pause(int64_t failure_usec);
