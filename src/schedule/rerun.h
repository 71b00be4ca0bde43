/* What --failed takes from an earlier run: the tests that it cannot vouch for. */
#pragma once
#include "model/event.h"
#include "model/test.h"

typedef struct Rerun Rerun;

Rerun *rerun_new(void);
void rerun_free(Rerun *rerun);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rerun, rerun_free)

/* An EventSink for that run's log; `data` is the Rerun. */
void rerun_on_event(const Event *event, void *data);

/* Whether that run came to select tests, and was not void. */
bool rerun_has_evidence(const Rerun *rerun);
bool rerun_is_empty(const Rerun *rerun);

/* The set of those among a suite's `tests` that failed or did not run. A failure outside any test
 * takes the classes that its lane ran, and a killed run takes all that have no result. Adds the
 * number of failed names that no test has any more to `gone`. */
GHashTable *rerun_select(const Rerun *rerun, const char *history_key, const GPtrArray *tests,
                         size_t *gone);
