/* From a set-up that changes a test's result to the fewest tests that do, confirmed both ways. */
#pragma once

#include "diagnose/series.h"

typedef struct {
    Series *series;
    bool seeks_pass;         /* the test fails alone, so a hit is a pass */
    const GPtrArray *decoys; /* Tests that may stand in for a suspect */

    Setup found; /* once confirmed; it owns its `others`, and has none if any test does the same */
    Count with, without;
    char *lead; /* a set-up that hit repeatedly and is not confirmed; or NULL */
} Hunt;

void hunt_clear(Hunt *hunt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hunt, hunt_clear)

/* Tries the Setups in order, a few side by side, until one leads to a finding. */
bool hunt_among(Hunt *hunt, const GArray *setups);
bool hunt_one(Hunt *hunt, Setup setup);
