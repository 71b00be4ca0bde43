/* What earlier runs took and what failed in them: history.db in the state folder. It is an aid, so
 * a run goes on without it. Errors are EXIT_SETUP. */
#pragma once
#include "history/trends.h"
#include "model/event.h"
#include "model/unit.h"

typedef struct History History;

/* Makes the folder and the file if need be. A damaged file, or one from a newer version, is an
 * error and is left as it is. */
History *history_open(const char *state_folder, GError **error);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* From now on, times that it lacks come from the latest history in these folders that knows the
 * suite. Takes the list. */
void history_borrow_times(History *history, char **state_folders);

typedef struct {
    int64_t usec_per_test; /* with its fixtures; or UNKNOWN_USEC */
    Demand demand;
    bool failed_last;
} ClassPast;

/* Smoothed, from earlier runs; NULL when unknown. `suite_key` is SuiteFound.history_key. */
const ClassPast *history_class(History *history, const char *suite_key, const char *class_name);

/* Before that: gives each new class the past of one that is gone and had the same methods.
 * `by_class` has all of the suite's Tests. */
void history_follow_renames(History *history, const char *suite_key, GHashTable *by_class);

/* The sum of its rows; false when unknown. */
bool history_method_time(History *history, const char *suite_key, const char *class_name,
                         const char *method, int64_t *out_usec);

/* What a new host and one more request cost; 0 when unknown. */
void history_suite_costs(History *history, const char *suite_key, int64_t *out_host_start_usec,
                         int64_t *out_request_usec);

/* What it took in the last run that had it, or -1. */
int64_t history_span_time(History *history, const Span *span);

/* The full names of the suite's tests that failed flakily, as `lanes history` judges it, in
 * runs that started at `since` (from the Unix epoch) or later, each with the last such start as an
 * int64_t. Empty on damage. */
GHashTable *history_flaky_tests(History *history, const char *suite_key, int64_t since);

/* Passes on what the suite's units have shared and still use, as SHARING_FOUND events whose `suite`
 * is its key. With a NULL key, it does so for every suite. */
void history_read_sharing(History *history, const char *suite_key, EventSink sink, void *data);

/* A method, from one run to the next. */
typedef struct {
    const char *suite_key, *class_name, *method;
} MethodId;

/* `lanes why` has shown that the victim fails after the polluter. */
typedef struct {
    MethodId polluter, victim;
    bool in_one_request; /* it does so only there */
} Pollution;

/* Of Pollution, the oldest first. Their texts last as long as the history. */
GArray *history_pollutions(History *history);

/* Both write at once. */
bool history_add_pollution(History *history, const Pollution *pollution, int64_t now,
                           GError **error);
bool history_remove_pollution(History *history, const Pollution *pollution, GError **error);

/* An EventSink. It only gathers; nothing is written before history_commit. */
void history_on_event(const Event *event, void *history);

/* After RUN_FINISHED: records the run in one transaction. Also fails when an earlier look-up met
 * damage, which that look-up reported as "unknown". */
bool history_commit(History *history, GError **error);

/* Makes the events that follow those of a run from elsewhere, whose times do not order runs here.
 * False when a run with that id is on record. */
bool history_begin_import(History *history, const char *id);

/* Of the last `runs` runs. */
bool history_trends(History *history, int runs, Trends *out, GError **error);
