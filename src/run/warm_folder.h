/* A hidden folder in the results, for the lane-N of a round that has not begun. Those of the last
 * round stay where they are until it does. */
#pragma once
#include "run/slot/slot.h"

typedef struct WarmFolder WarmFolder;

/* Takes over one that a killed watcher has left. NULL when none can be made. */
WarmFolder *warm_folder_new(const char *results);

/* Removes it. The slots borrow from it, so they go first. */
void warm_folder_free(WarmFolder *folder);

const char *warm_folder_path(const WarmFolder *folder);

/* Once the round has its results: moves each slot's folder there. A link takes its place, for the
 * services that know the old path. */
bool warm_folder_move_in(WarmFolder *folder, const SlotPool *pool);
