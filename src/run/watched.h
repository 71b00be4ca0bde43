/* What a round of `lanes watch` tells its watcher about itself. */
#pragma once
#include "run/slot/slot.h"

/* Before it writes anything. Returns false, with a notice, where --failed has nothing to run: that
 * is no reason to replace the last reports. `no_rerun` may be NULL. */
bool watched_begin(Recorder *recorder, const GError *no_rerun);

/* Once its tests are selected, or it has failed to get there: where its suites are, and what the
 * next round may start ahead. Does nothing in any other run. */
void watched_tell_plan(const Plan *plan);
