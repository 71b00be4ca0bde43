/* From a set-up that changes a test's result to the fewest tests that do, confirmed both ways. */
#pragma once

#include "diagnose/trial_log.h"

typedef struct {
    TrialLog *log;
    bool seeks_pass;           /* the test fails alone, so a hit is a pass */
    const GPtrArray *controls; /* Tests that may stand in for a suspect */

    Setup found; /* once confirmed; it owns its `others`, and has none if any test does the same */
    const Trial *witness; /* the last hit that `with` counts */
    Count with, without;
    char *lead; /* a set-up that hit repeatedly and is not confirmed; or NULL */
} Bisection;

void bisection_clear(Bisection *bisection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bisection, bisection_clear)

/* Tries the Setups in order, a few side by side, until one leads to a finding. */
bool bisect_among(Bisection *bisection, const GArray *setups);
bool bisect_one(Bisection *bisection, Setup setup);
