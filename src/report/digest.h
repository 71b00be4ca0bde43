/* What the events so far say about a run as a whole. Its size does not grow with the tests. */
#pragma once
#include "report/page.h"

#define DIGEST_MAX_FAILURES 100
#define DIGEST_MAX_NOTICES 1000

typedef struct {
    char *label;
    char *path;             /* may be NULL */
    char *target_framework; /* may be NULL */
    char *framework;        /* may be NULL */
    char *protocol;         /* may be NULL */
    Tally tally;
} SuiteDigest;

typedef struct {
    const SuiteDigest *suite;
    char *name;
    FailureKind kind;
    bool flaky, fails_alone, quarantined;
} FailureDigest;

typedef struct {
    NoticeLevel level;
    char *code;
    char *text;
} NoticeDigest;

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
    GPtrArray *suites; /* of SuiteDigest, in the order found */
    Tally tally;
    int64_t errors;      /* failures that are no test's own */
    GPtrArray *failures; /* of FailureDigest: the first ones */
    GPtrArray *excused;  /* the same, of those that do not fail the run */
    GPtrArray *notices;  /* of NoticeDigest: the first ones */
    int64_t notice_count;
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
} Digest;

/* `id` holds until RUN_STARTED gives one. */
Digest *digest_new(const char *id);
void digest_free(Digest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Digest, digest_free)

void digest_add(Digest *digest, const Event *event);

/* Replaces its counts and failures with those of `other`. */
void digest_take_results(Digest *digest, const Digest *other);

/* Ends the digest of a killed run: the selected tests without a result count as not run. */
void digest_abandon(Digest *digest);

/* "flaky", "fails alone too", "quarantined" or NULL. */
const char *failure_label(const FailureDigest *failure);

/* How many lanes it has: with -j auto, those that it came to use. */
static inline int64_t digest_lanes(const Digest *digest)
{
    return digest->selection.is_auto ? digest->last_lane : digest->selection.lanes;
}

static inline int64_t digest_rounds(const Digest *digest)
{
    return MAX(digest->round, 1);
}

/* The suite with that label, or NULL. */
SuiteDigest *digest_suite(const Digest *digest, const char *label);

/* "lanes run ID", and then "shard 2/4" or "worker" for a part of a whole. */
char *digest_title(const Digest *digest);

/* "81.2% of 1200 lines, 64.0% of 300 branches", or NULL. */
char *digest_coverage(const Digest *digest);

const char *verdict_word(Verdict verdict);

/* The verdict in words, then its reason: "Void: the binaries changed". */
char *digest_verdict(const Digest *digest);

/* Ends the line with the id, the counts and the verdict of a run that is over. */
void digest_print_outcome(const Digest *digest, Page *page);

/* A failed result's message, never empty, with "Not run: " before that of one that did not run. */
char *result_problem(const TestFinished *result);
