/* A lane's private view of the files. Runs in the agent, inside its mount namespace. */
#pragma once
#include "base/error.h"
#include "lane/spec.h"

typedef struct Filesystem Filesystem;

/* Makes the spec's mounts, which are those of mounts_of_lane. What the kernel cannot give, but the
 * lane can do without, goes to `missing_isolation`. */
Filesystem *filesystem_mount(const LaneSpec *spec, bool own_pids, GString *missing_isolation,
                             GError **error);

/* What TMPDIR is to be in a lane that has a copy of it. */
const char *filesystem_temp_folder(const Filesystem *filesystem);

/* A descriptor of the store in memory, which keeps its files after the lane has ended; or -1. */
int filesystem_memory_store(const Filesystem *filesystem);

/* Copies what tests wrote into the output folders to the spec's kept folder. */
bool filesystem_keep_written(const Filesystem *filesystem, GError **error);
