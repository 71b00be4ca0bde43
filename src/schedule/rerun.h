/* What --failed takes: the tests that have failed or not run, until a later run vouches for them.
 */
#pragma once
#include "base/json.h"
#include "model/test.h"
#include "schedule/run_results.h"

typedef struct Rerun Rerun;

Rerun *rerun_new(void);
void rerun_free(Rerun *rerun);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rerun, rerun_free)

/* A suite as a run has discovered it. Its log does not tell this. */
typedef struct {
    const GPtrArray *tests; /* all of them */
    GHashTable *selected;   /* has those that the run was to run among its keys */
} RerunListing;

/* Takes in the next run. `listings` has a RerunListing by a suite's label, and may be NULL.
 *
 * A failure stays until its test passes, and a test that did not run until it has any result. A
 * failure outside any test adds the classes that its lane ran, and a killed run adds all that have
 * no result. Only a listing shows that a test is gone, or that its rows have other names now. */
void rerun_add(Rerun *rerun, const RunResults *results, GHashTable *listings);

bool rerun_is_empty(const Rerun *rerun);

/* The set of those among a suite's `tests` that it holds. Adds the number of failed names that no
 * test has any more to `gone`. `path` is the suite's, and may be NULL. */
GHashTable *rerun_select(const Rerun *rerun, const char *history_key, const char *path,
                         const GPtrArray *tests, size_t *gone);

/* Suites of one name are told apart by their folders. One whose folder no longer exists may have
 * moved, so from now on any suite of its name stands for it. */
void rerun_check_folders(Rerun *rerun, bool (*exists)(const char *folder));

json_t *rerun_to_json(const Rerun *rerun);

/* Leaves out what has another shape. `suites` may be NULL. */
Rerun *rerun_from_json(json_t *suites);
