/* What the events so far say about a run as a whole. Its size does not grow with the tests. */
#pragma once
#include "report/console/text.h"

#define TOTALS_MAX_FAILURES 100
#define TOTALS_MAX_NOTICES 1000

typedef struct {
    char *label;
    char *path;             /* may be NULL */
    char *target_framework; /* may be NULL */
    char *framework;        /* may be NULL */
    char *protocol;         /* may be NULL */
    Tally tally;
    int64_t faults; /* failures that no framework reported of a test: a crash, a timeout */
} SuiteTotals;

typedef struct {
    const SuiteTotals *suite;
    char *name;
    FailureKind kind;
    bool flaky, fails_alone, quarantined;
    char *message, *stack; /* the start and the end of each; the second may be NULL */
} FailureSummary;

typedef struct {
    NoticeLevel level;
    char *code;
    char *text;
} NoticeSummary;

typedef struct {
    char *id;
    char *machine;
    char *results_folder;
    int64_t started_at;
    int64_t shard, shards;
    bool is_worker;
    int64_t shared_tests; /* of all shards or workers; 0 in a run that has them all */
    bool is_merge;
    int64_t sources; /* that it took in */
    int64_t usec;    /* of the latest event */

    bool has_selection;
    TestsSelected selection; /* of one round */
    int64_t round;
    int64_t last_lane; /* the highest that has had a batch */
    GPtrArray *suites; /* of SuiteTotals, in the order found */
    Tally tally;
    int64_t errors;      /* failures that are no test's own */
    GPtrArray *failures; /* of FailureSummary: the first ones */
    GPtrArray *excused;  /* the same, of those that do not fail the run */
    GPtrArray *notices;  /* of NoticeSummary: the first ones */
    bool has_coverage;
    CoverageWritten coverage; /* without its file */

    bool finished; /* until then the verdict is incomplete */
    Verdict verdict;
    int64_t exit_code;
    char *reason; /* may be NULL */
    int64_t outside_cpu_percent;
    bool crowded;

    bool rebuilt;
    int64_t unaccounted; /* counted as not run, though no event names them */
} Totals;

/* `id` holds until RUN_STARTED gives one. */
Totals *totals_new(const char *id);
void totals_free(Totals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Totals, totals_free)

void totals_add(Totals *totals, const Event *event);

/* Replaces its counts and failures with those of `other`. */
void totals_take_results(Totals *totals, const Totals *other);

/* Ends the totals of a killed run: the selected tests without a result count as not run. */
void totals_abandon(Totals *totals);

/* "flaky", "fails alone too", "quarantined" or NULL. */
const char *failure_label(const FailureSummary *failure);

/* How many lanes it has: with -j auto, those that it came to use. */
static inline int64_t totals_lanes(const Totals *totals)
{
    return totals->selection.is_auto ? totals->last_lane : totals->selection.lanes;
}

static inline int64_t totals_rounds(const Totals *totals)
{
    return MAX(totals->round, 1);
}

/* The suite with that label, or NULL. */
SuiteTotals *totals_suite(const Totals *totals, const char *label);

/* "lanes run ID", and then "shard 2/4" or "worker" for a part of a whole. */
char *totals_title(const Totals *totals);

/* "81.2% of 1200 lines, 64.0% of 300 branches", or NULL. */
char *totals_coverage(const Totals *totals);

const char *verdict_word(Verdict verdict);

/* The verdict in words, then its reason: "Void: the binaries changed". */
char *totals_verdict(const Totals *totals);

/* Ends the line with the id, the counts and the verdict of a run that is over. */
void totals_print_outcome(const Totals *totals, ConsoleText *out);

/* A failed result's message, never empty, with "Not run: " before that of one that did not run. */
char *result_problem(const TestFinished *result);
