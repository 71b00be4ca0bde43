/* How one suite has fared in a round or a trial, over all of its batches. */
#pragma once
#include "model/event.h"
#include "model/rules.h"
#include "model/test.h"

typedef struct {
    GHashTable *failed; /* the Tests that have been reported as failed */
    /* A dependency is a test that ran in a request that did not ask for it, for another's sake. */
    GHashTable *reported_dependencies;
    GHashTable *dependency_failures; /* Test -> message, where no result tells of it */
    GHashTable *lost_hosts; /* class name or test_method_key -> how many it has cost in a row */
    int all_lost_hosts;
    bool has_results;
    int failures;
    int64_t busy_usec;
    char *stop_reason; /* why no more of its tests are to run, or NULL */
} SuiteProgress;

SuiteProgress *progress_new(void);
void progress_free(SuiteProgress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SuiteProgress, progress_free)

/* The first reason holds. */
void progress_stop(SuiteProgress *progress, const char *reason);

/* Both stop the suite at the limit of its own settings. The second returns whether it just has. */
void progress_count_failure(SuiteProgress *progress, const SuiteGates *gates);
bool progress_add_time(SuiteProgress *progress, const SuiteGates *gates, int64_t usec);

/* A host has got as far as a result for the test. */
void progress_note_result(SuiteProgress *progress, const Test *test);

/* `name` is a class's, or a test_method_key. */
int progress_lost_hosts(const SuiteProgress *progress, const char *name);
void progress_add_lost_hosts(SuiteProgress *progress, const char *name, int count);

void progress_note_failed(SuiteProgress *progress, const Test *test);

/* Returns whether the result is to be reported. A dependency that the run has selected counts in
 * its own request. Any other counts once, if it ran. */
bool progress_note_dependency(SuiteProgress *progress, const Test *test, bool is_selected,
                              Outcome outcome, const char *message);

/* At the end: a message for each test that failed as a dependency, and not in its own result. */
char **progress_take_dependency_failures(SuiteProgress *progress);
