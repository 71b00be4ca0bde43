/* What ran where and when in an earlier run. */
#pragma once

#include "diagnose/test_lookup.h"
#include "model/replay.h"

typedef struct {
    PastTest *test;
    int64_t round, lane, request;
    int64_t began, ended;
    char *message;   /* NULL unless it failed, through no service's fault */
    int64_t threads; /* as in BatchStarted */
} PastResult;

typedef struct {
    char *name, *project, *path, *history_key, *binaries; /* as in SuiteFound */
    bool is_ruled_out;                                    /* the test in question is not in it */
} PastSuite;

typedef struct {
    char *id;
    char *options, *folder; /* as in RunStarted; may be NULL */
    GHashTable *suites;     /* label -> PastSuite */
    GArray *results;        /* in the order that they ended */
    bool is_void, is_replay;

    /* While it is read. */
    int64_t round;
    GHashTable *threads; /* by lane */
} PastRun;

PastRun *past_run_new(void);
void past_run_free(PastRun *past_run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PastRun, past_run_free)

/* An EventSink. */
void past_run_on_event(const Event *event, void *data);

/* Rules out the suites that none of the targets, which end in NULL, can stand for. */
void past_run_keep_to(PastRun *past_run, const char *const *targets);

/* `word` is as for test_lookup_find. */
Match past_result_match(const PastRun *past_run, const PastResult *past, const char *word);

/* The last failure among the tests that the word names best, or NULL. `past_run` may be NULL. */
const PastResult *past_run_failure(const PastRun *past_run, const char *word);

/* Borrowed targets for the suites that gave results, less the files that are gone. Ends in NULL. */
GPtrArray *past_run_targets(const PastRun *past_run);
