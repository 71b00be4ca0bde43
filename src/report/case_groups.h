/* The text of a report's test cases, gathered by class. Lanes report their classes at the same
 * time, so a class's cases lie scattered in a scratch file until the run ends. */
#pragma once
#include "model/event.h"
#include "report/spool.h"

typedef struct {
    Tally tally;
    int64_t errors; /* the red results that are no test's own failure */
    int64_t began_usec, ended_usec;
} CaseCounts;

typedef struct {
    char *suite, *class_name;
    CaseCounts counts;
    GArray *extents;
} CaseGroup;

typedef struct CaseGroups CaseGroups;

/* `name` is the report's. Failures go to `error` as report/spool.h says. */
CaseGroups *case_groups_new(ReportLocation location, const char *name, GError **error);
void case_groups_free(CaseGroups *groups);

/* Counts a TEST_FINISHED. Append its text to the result, and then end it. */
GString *case_groups_begin(CaseGroups *groups, const Event *event);
void case_groups_end(CaseGroups *groups);

/* The CaseGroups by suite and class. */
const GPtrArray *case_groups_sorted(CaseGroups *groups);

/* Of the suite with that label, or of all for NULL. */
const CaseCounts *case_groups_counts(const CaseGroups *groups, const char *suite);

/* For NULL it copies every case, in the order in which they came. */
void case_groups_copy(const CaseGroups *groups, const CaseGroup *group, Spool *to);

static inline const char *result_group(const TestFinished *result)
{
    return result->class_name == NULL || result->class_name[0] == '\0' ? result->suite
                                                                       : result->class_name;
}

/* Other tools' formats have no word for an unaffected test. There it is skipped, with this. */
#define UNAFFECTED_MESSAGE "Unaffected: it has passed before, and nothing that it uses has changed."

static inline bool result_shows_skipped(const TestFinished *result)
{
    return result->outcome == OUTCOME_SKIPPED || result->outcome == OUTCOME_UNAFFECTED;
}

static inline int64_t tally_shown_skipped(const Tally *tally)
{
    return tally->skipped + tally->unaffected;
}

static inline bool result_is_error(const TestFinished *result)
{
    return result->outcome == OUTCOME_NOT_RUN ||
           (result->outcome == OUTCOME_FAILED && result->failure == FAILURE_ERROR);
}
