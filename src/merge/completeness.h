/* Decides whose results count in a merge, and proves that none is missing. */
#pragma once
#include "import/report_file.h"

/* The CI run that the shards and workers have to be from. */
typedef struct {
    const char *key; /* may be NULL */
    bool is_given;   /* by the user, and not by CI's variables */
} ExpectedRun;

typedef struct {
    GPtrArray *problems;     /* texts; with any, the merge is incomplete */
    GPtrArray *warnings;     /* texts */
    GPtrArray *taken;        /* the Reports that are read, the oldest first */
    GHashTable *replaced;    /* those of them that are another attempt at some of the same tests */
    GHashTable *pieces;      /* each piece of a queue -> the ReportFile whose results count */
    const ReportFile *model; /* a shard or worker that the others agree with; or NULL */
} Completeness;

/* Borrows the Reports, which are the oldest first. */
void completeness_check(Completeness *completeness, const GPtrArray *reports, ExpectedRun expected);
void completeness_clear(Completeness *completeness);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Completeness, completeness_clear)

/* Whether that result of a taken ReportFile counts. One that does not is evidence of flakiness. */
bool completeness_counts(const Completeness *completeness, const ReportFile *report,
                         const TestFinished *result);
