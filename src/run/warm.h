/* The start of a round of `lanes watch`. While it waits for a save, it opens its first lanes and
 * starts their services. They are fresh ones, so no verdict rests on an earlier round's data.
 *
 * It has no plan yet, and takes the mounts of the round before. It holds no lock, is no live run,
 * and leaves the last reports alone. */
#pragma once
#include "run/work/dispatcher.h"

typedef struct Warm Warm;

/* Returns when the watcher says go, or else false. Sets *out_warm if it has opened the pool. */
bool warm_await_round(RunInfo *info, Dispatcher *dispatcher, Warm **out_warm);

/* After the build: whether the pool is open, and as good as one that was opened now. If not, it is
 * as from pool_make. The monitors are stopped either way. Accepts NULL. */
bool warm_adopt(Warm *warm);

/* After pool_clear. Accepts NULL. */
void warm_free(Warm *warm);
