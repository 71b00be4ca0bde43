/* A run as Markdown for the page of a CI job. */
#pragma once
#include "report/totals.h"

typedef struct {
    GPtrArray *failures; /* of text */
    int64_t failure_count;
} CiSummary;

/* For a result that has failed. */
void ci_summary_add(CiSummary *summary, const TestFinished *result);

/* At most `room` bytes: failures are left out until it fits, and it is empty if it still does not.
 */
char *ci_summary_text(const CiSummary *summary, const Totals *totals, size_t room);
