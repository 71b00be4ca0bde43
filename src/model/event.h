/* The one stream that a run emits. The terminal, the reports and the history know nothing else,
 * so each of them can be fed from a stored log. An event borrows its strings for one call. */
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef enum {
    OUTCOME_PASSED,
    OUTCOME_FAILED,
    OUTCOME_SKIPPED,
    OUTCOME_NOT_RUN,    /* selected, but with no result; `message` says why. Never green. */
    OUTCOME_UNAFFECTED, /* --affected has left it out: it passed before, with the same inputs */
} Outcome;

/* How a failed test ended. */
typedef enum {
    FAILURE_TEST, /* as its framework or exit code reported */
    FAILURE_CRASH,
    FAILURE_TIMEOUT,
    FAILURE_ERROR,   /* no test's own: a teardown, an adapter, a host. Reported as a test. */
    FAILURE_SERVICE, /* a service failed to start for it, or died under it */
} FailureKind;

typedef enum {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_CANCELLED,
    VERDICT_VOID,
    VERDICT_INCOMPLETE,
    VERDICT_ERROR,
} Verdict;

typedef enum {
    EVENT_RUN_STARTED,    /* first, before the build */
    EVENT_SUITE_FOUND,    /* after its discovery; before any event that names it */
    EVENT_TESTS_SELECTED, /* once a round, before any test starts */
    EVENT_BATCH_STARTED,
    EVENT_TEST_STARTED, /* a hint: a quick test may finish without one */
    EVENT_TEST_FINISHED,
    EVENT_BATCH_FINISHED,
    EVENT_SPAN,
    EVENT_SERVER_USED,
    EVENT_NOTICE,
    EVENT_SHARE_PLANNED, /* in a shard or a queue's worker, before TESTS_SELECTED */
    EVENT_QUEUE_DRAINED, /* in a worker that saw its queue to the end */
    EVENT_SOURCE_MERGED, /* in a merge, for each run that it took in */
    EVENT_ROUND_STARTED, /* with --shuffle or more than one round; before its TESTS_SELECTED */
    EVENT_FAILURE_HELD,  /* a test_finished that comes again, as TEST_FINISHED, once it is judged */
    EVENT_USAGE_SAMPLED,
    EVENT_COVERAGE_WRITTEN,
    EVENT_SHARING_FOUND, /* at the end of a round */
    EVENT_RUN_FINISHED,  /* last; a log that lacks it is of a run that was killed */
} EventKind;

typedef struct {
    const char *id;
    int64_t started_at; /* since the Unix epoch */
    const char *machine;
    const char *results_folder;
    int64_t shard, shards; /* from 1; both 0 in a run that is no shard */
    const char *queue;     /* the key of the queue that it works for; or NULL */
    const char *ci_run;    /* the same in every job and attempt of one CI run; may be NULL */
    const char *ci_job, *ci_attempt; /* the same in the parallel copies of a job; may be NULL */
    bool merges;                     /* it is `lanes merge` */
    bool replays;                    /* it is `lanes replay` */
    /* Shell text: the flags that change how a test runs, and the folder that they were given in. */
    const char *options, *folder;
} RunStarted;

/* The whole of which a shard or a worker runs a part. All parts of it say the same. */
typedef struct {
    const char *selection, *binaries; /* hashes */
    const char *plan;                 /* a hash of which unit goes to which shard, or line */
    int64_t units, tests;
    int64_t minimum_expected_tests;
    const char *inputs; /* a slow digest of the variables and settings; NULL when there are none */
} SharePlanned;

typedef struct {
    const char *const *workers; /* each that gave results and left a report, as "ID on MACHINE" */
    int64_t pieces;             /* of all workers */
} QueueDrained;

typedef struct {
    const char *id;   /* of a run, or a hash of another tool's report */
    const char *name; /* for people: "shard 2/4" */
    const char *machine;
    int64_t first_lane, lanes; /* what its lanes are numbered in the merge */
} SourceMerged;

typedef struct {
    const char *label; /* what other events call it */
    const char *name;
    const char *path;             /* NULL for a command suite */
    const char *target_framework; /* may be NULL */
    const char *framework;
    const char *protocol;
    const char *history_key;        /* the same in every run of this suite */
    const char *project, *binaries; /* its path, and a hash; may be NULL */
    int64_t minimum_tests;          /* that its own settings ask for; or 0 */
} SuiteFound;

typedef struct {
    int64_t discovered;
    int64_t selected; /* rows that exist only at run time make the results more */
    int64_t units;
    int64_t lanes;
    bool isolated;
    int64_t expected_usec; /* predicted wall time of the tests; 0 with no history */
    bool is_auto;          /* `lanes` is the most that it may come to */
    int64_t threads; /* the most tests at once, over all lanes; 0 when left to the frameworks */
    int64_t memory_bytes; /* the budget; 0 for none */
    bool ports_mapped;    /* in the place of namespaces */
    int64_t left_out;     /* of the selected, by --affected, and so in no unit */
} TestsSelected;

typedef struct {
    const char *suite;
    const char *const *units; /* names; ends in NULL */
    int64_t tests;
    int64_t threads; /* of its host; 0 when that is left to the framework */
    bool is_express; /* the whole suite, with no discovery before it */
} BatchStarted;

typedef struct {
    int64_t round, rounds; /* the second is 0 without a bound */
    int64_t seed, lanes; /* which give this round's order again; the first is 0 when not shuffled */
} RoundStarted;

typedef struct {
    const char *suite;
    const char *name;
} TestStarted;

typedef struct {
    const char *suite;
    const char *unit;
    const char *name; /* in full */
    const char *display_name;
    const char *class_name;
    const char *method;
    Outcome outcome;
    FailureKind failure;
    int64_t duration_usec; /* it ended at the event's time */
    /* Each of these may be NULL. */
    const char *message;
    const char *stack;
    const char *output;
    const char *error_output;
    const char *rerun;              /* a shell command, on failures */
    const char *const *categories;  /* ends in NULL */
    const char *const *attachments; /* relative to the results folder; ends in NULL */
    const char *machine;            /* NULL for that of the run */
    bool flaky;                     /* it both failed and passed; the detail is the failure's */
    /* In a queue, results count by the piece: all of one worker's for a unit, or none of them. */
    const char *piece; /* a unit's number, or a word for a result outside any; else NULL */
    int64_t piece_size;
    bool adopted;          /* another worker ran it */
    int64_t host, request; /* in its lane, from 1; 0 when it had none */
    bool fails_alone;      /* it failed again under --recheck */
    bool quarantined;      /* it failed, and counts as skipped */
    bool was_held;         /* a FAILURE_HELD has told of it */
    const char *why;       /* a shell command, on failures; may be NULL */
    bool interrupted;      /* it was running when its run was stopped, and so is not run */
} TestFinished;

static inline bool result_has_run(const TestFinished *result)
{
    return result->outcome != OUTCOME_NOT_RUN && result->outcome != OUTCOME_UNAFFECTED;
}

static inline bool result_is_red(const TestFinished *result)
{
    return result->outcome == OUTCOME_FAILED || result->outcome == OUTCOME_NOT_RUN;
}

/* Whether or not that fails the run. */
static inline bool result_has_failed(const TestFinished *result)
{
    return result->outcome == OUTCOME_FAILED || result->flaky || result->quarantined;
}

/* For a copy that is kept or sent on, where only the output of a failure is worth its size. */
static inline void result_drop_passing_output(TestFinished *result)
{
    if (!result_is_red(result) && !result_has_failed(result))
        result->output = result->error_output = NULL;
}

/* Wall time that a class took in a batch, its fixtures included. */
typedef struct {
    const char *class_name;
    int64_t usec;
    int64_t tests; /* how many of its discovered tests ran in that time */
    /* Of the lane's processes, services included; 0 when unknown. */
    int64_t cpu_usec, peak_bytes, grown_bytes;
} ClassTime;

typedef struct {
    const char *suite;
    int64_t host_start_usec;  /* what a new host added to this batch; 0 in a reused one */
    int64_t request_usec;     /* what one more request to a reused host costs; 0 if not seen */
    const ClassTime *classes; /* empty when the batch was disturbed */
    size_t class_count;
    int64_t left_usec; /* predicted wall time until the run ends; -1 when unknown */
} BatchFinished;

typedef enum {
    SPAN_UNIT,
    SPAN_STEP,
    SPAN_SERVICE, /* its start in one lane */
    SPAN_PREPARE,
    SPAN_KINDS,
} SpanKind;

/* Something that took time. The first four members tell it from any other, in every run. */
typedef struct {
    SpanKind kind;
    const char *suite; /* "" for a service */
    const char *owner; /* a step's test; a unit's size, as "3 tests"; else "" */
    const char *name;
    int64_t began_usec; /* for a unit, its batch's start */
    int64_t duration_usec;
    int64_t previous_usec; /* in the last run that had it; else -1 */
    bool unfinished;
    int64_t queue_usec, service_usec; /* what a unit's batch waited for a lane, and for services */
} Span;

/* A suite has reached a server outside its lanes. It comes again when a second lane does. */
typedef struct {
    const char *suite;
    const char *server;
    bool shared;
} ServerUsed;

typedef enum {
    SHARED_SERVER,
    SHARED_PATH,
    SHARED_MUTEX,
} SharedKind;

/* Something outside the lanes that several of a suite's units use, and so use in one host. */
typedef struct {
    const char *suite;
    SharedKind kind;
    const char *name;
    const char *const *units; /* ends in NULL */
    bool is_whole; /* the assembly's set-up or teardown uses it, so the suite needs one request */
} SharingFound;

/* Of all lanes, since the sample before. */
typedef struct {
    int64_t cpu_percent, resident_bytes;
} UsageSampled;

typedef struct {
    int64_t lines, covered_lines, branches, covered_branches;
    bool at_least;    /* more branches may have been covered */
    const char *file; /* relative to the results folder, unless it is outside */
} CoverageWritten;

typedef enum {
    NOTICE_INFO,
    NOTICE_WARNING,
    NOTICE_ADVICE, /* belongs with the summary, at the end */
} NoticeLevel;

typedef struct {
    NoticeLevel level;
    const char *code; /* stable, for programs: "isolation-refused" */
    const char *text; /* may span lines */
} Notice;

typedef struct {
    Verdict verdict;
    int64_t exit_code;
    const char *reason;          /* why, when the counts do not say; may be NULL */
    int64_t outside_cpu_percent; /* that other programs used meanwhile; 100 is one CPU */
    bool crowded;                /* they used so much that the timings are not comparable */
    int64_t results;             /* how many events gave one; 0 when unknown */
    int64_t unaccounted;         /* in a merge: selected tests that no report has */
} RunFinished;

typedef struct {
    EventKind kind;
    int64_t usec; /* since the run started */
    int64_t lane; /* from 1; 0 when it belongs to none */
    union {
        RunStarted run_started;
        SuiteFound suite_found;
        TestsSelected tests_selected;
        BatchStarted batch_started;
        TestStarted test_started;
        TestFinished test_finished;
        BatchFinished batch_finished;
        Span span;
        ServerUsed server_used;
        SharingFound sharing_found;
        Notice notice;
        SharePlanned share_planned;
        QueueDrained queue_drained;
        SourceMerged source_merged;
        RoundStarted round_started;
        UsageSampled usage_sampled;
        CoverageWritten coverage_written;
        RunFinished run_finished;
    };
} Event;

/* True once for each result, at the place in the stream where its test ended. */
static inline bool event_is_live_result(const Event *event)
{
    return event->kind == EVENT_FAILURE_HELD ||
           (event->kind == EVENT_TEST_FINISHED && !event->test_finished.was_held);
}

typedef void (*EventSink)(const Event *event, void *data);

/* Results so far. */
typedef struct {
    int64_t passed, failed, skipped, not_run;
    int64_t test_usec;   /* summed */
    int64_t flaky;       /* among the failed, or with `--flaky pass` the passed */
    int64_t quarantined; /* among the skipped */
    int64_t unaffected;
} Tally;

void tally_add(Tally *tally, const TestFinished *result);
int64_t tally_total(const Tally *tally);

/* The spellings in stored formats, indexed by value and ending in NULL. */
extern const char *const outcome_names[];
extern const char *const failure_names[];
extern const char *const verdict_names[];
extern const char *const event_names[];
extern const char *const notice_level_names[];
extern const char *const span_names[];
extern const char *const shared_kind_names[];

/* One text for the four members that tell a span from others. */
char *span_key(const Span *span);

/* What a run's files have before their extension: "-2of4", or "". */
char *shard_suffix(int64_t shard, int64_t shards);

/* A new one. It sorts by time, and is safe as the name of a folder. */
char *run_id_new(void);
