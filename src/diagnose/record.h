/* What ran where and when in an earlier run. */
#pragma once

#include "diagnose/naming.h"
#include "model/replay.h"

typedef struct {
    PastTest *test;
    int64_t round, lane, request;
    int64_t began, ended;
    char *message;   /* NULL unless it failed */
    int64_t threads; /* as in BatchStarted */
} Deed;

typedef struct {
    char *id;
    char *options, *folder; /* as in RunStarted; may be NULL */
    GHashTable *targets;    /* a suite's label -> the target that names it */
    GHashTable *binaries;   /* the same -> a hash */
    GArray *deeds;          /* in the order that they ended */
    bool is_void, is_replay;

    /* While it is read. */
    int64_t round;
    GHashTable *threads; /* by lane */
} Record;

Record *record_new(void);
void record_free(Record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Record, record_free)

/* An EventSink. */
void record_on_event(const Event *event, void *data);

Match deed_match(const Deed *deed, const char *word);

/* The last failure among the tests that the word names best, or NULL. */
const Deed *record_failure(const Record *record, const char *word);

/* Borrowed targets for the suites that gave results, less the files that are gone. Ends in NULL. */
GPtrArray *record_targets(const Record *record);
