/* What two tests fight over, from what their lanes have used. */
#pragma once

#include "model/trial.h"

typedef struct {
    const Thing *thing;
    bool is_used_by_both; /* otherwise one was seen to change it, and the failure names it */
    bool is_mentioned;    /* by the failure */
} Contended;

/* The likeliest few, of Contended, which borrow from the TRIAL_LANE. With `in_one_host`, the tests
 * fail where they share what is private to a lane. `message` is the failure's, and may be NULL. */
GArray *contention_find(const Trial *trial, const char *message, bool in_one_host);
