/* A lane's private view of the files. Runs in the agent, inside its mount namespace. */
#pragma once
#include "base/error.h"
#include "lane/spec.h"

typedef struct Filesystem Filesystem;

/* Mounts it all. What the kernel cannot give, but the lane can do without, goes to
 * `missing_isolation`. */
Filesystem *filesystem_mount(const LaneSpec *spec, bool own_pids, GString *missing_isolation,
                             GError **error);

/* Copies what tests wrote into the copy-on-write folders to the spec's kept folder. */
bool filesystem_keep_written(const Filesystem *filesystem, GError **error);
