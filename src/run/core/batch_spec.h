/* What the parts of a batch are told of their suite, and how they report. */
#pragma once
#include "model/host_result.h"
#include "model/unit.h"
#include "run/core/batch_timing.h"
#include "run/core/suite_progress.h"

/* No call may be answered with a call to the batch. */
typedef struct {
    /* Divides Tests into Requests. */
    GPtrArray *(*divide)(const GPtrArray *tests, void *data);
    int64_t (*time_limit)(const Test *test, void *data); /* 0 for none */
    void (*started)(const char *name, void *data);
    /* What a host gave, or what its loss is blamed on. `unit` may be NULL. */
    void (*finished)(const HostResult *result, const Unit *unit, void *data);
    /* No host has given a result for the test. */
    void (*left_out)(const Test *test, Outcome outcome, const char *reason, void *data);
    /* The test is owed no result: it has come under another name, or no longer exists. */
    void (*waived)(const Test *test, void *data);
    void (*failed)(const SuiteError *error, void *data);
    void (*notice)(NoticeLevel level, const char *code, const char *text, void *data);
    /* Where `divide` has singled out rows: Requests for these by their methods. May be NULL. */
    GPtrArray *(*gather)(const GPtrArray *rows, void *data);
} BatchListener;

typedef struct {
    int lane;
    GHashTable *by_id, *by_class; /* all of the suite's tests, as in Catalog */
    GHashTable *unit_of;          /* each selected Test -> its Unit */
    GHashTable *other_shards;     /* the selected Tests that run elsewhere */
    bool is_quick;                /* its tests are those of an earlier discovery */
    bool may_drop_tests;          /* as in SuiteRules */
    bool singles_out_rows;        /* a row may get a request of its own, and so be missed */
    bool abandons_explicit, starts_before_fixtures; /* as in Framework */
    SuiteProgress *progress;
    Overheads *overheads;
    const BatchListener *listener;
    void *data;
} BatchSpec;

/* A host that has exited unasked, or was ended because it hung. */
typedef struct {
    const char *death;           /* "exited with code 3" */
    const char *output, *stacks; /* may be NULL */
    int64_t died_at;
} HostLoss;

void spec_report_result(const BatchSpec *spec, const HostResult *result);

/* Reports the tests as not run. */
void spec_give_up(const BatchSpec *spec, const GPtrArray *tests, const char *reason);

static inline void spec_report_error(const BatchSpec *spec, const SuiteError *error)
{
    spec->listener->failed(error, spec->data);
}
