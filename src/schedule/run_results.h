/* What one run has shown of its tests, as far as --failed cares. */
#pragma once
#include "model/event.h"

/* The results under one name, or of one method. */
typedef enum {
    SAW_PASS = 1,
    SAW_FAILURE = 2,
    SAW_SKIP = 4,
    SAW_NO_RESULT = 8,
} Seen;

typedef struct {
    char *history_key;
    char *path;           /* of its assembly; NULL for a suite of commands */
    GHashTable *names;    /* -> Seen */
    GHashTable *methods;  /* test_method_key -> Seen */
    GHashTable *red;      /* the name of each failed or not-run result -> its method's key */
    GHashTable *ran;      /* lane -> the set of the classes that gave a result there */
    GHashTable *troubled; /* the lanes with a failure outside any test; 0 for one in no lane */
} SuiteResults;

typedef struct {
    GHashTable *suites; /* label -> SuiteResults */
    bool has_selection, is_void, is_replay, is_finished;
} RunResults;

RunResults *run_results_new(void);
void run_results_free(RunResults *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunResults, run_results_free)

/* An EventSink; `data` is the RunResults. */
void run_results_on_event(const Event *event, void *data);

/* Whether the run came to select tests, and was neither void nor a replay. */
bool run_results_count(const RunResults *results);

/* `table` is `names` or `methods`. Gives 0 for no result at all. */
static inline unsigned results_seen(GHashTable *table, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, name));
}
