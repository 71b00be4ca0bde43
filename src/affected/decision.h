/* Whether a test has to run, and what a run adds to the records. */
#pragma once

#include "affected/current.h"

typedef struct {
    int64_t now;
    int64_t expiry_usec; /* 0 for none */
    int64_t flaked_at;   /* when the history last saw the test fail flakily; or 0 */
} DecisionTerms;

/* Why a test with that record, which may be NULL, has to run; NULL when it is unaffected. */
const char *decide_by_record(Current *current, const Record *record, DecisionTerms terms);

/* Makes `record` the test's. Ask decide_by_record about the test first, before any test runs. */
void decision_replace_record(Current *current, const char *test_name, Record *record);
