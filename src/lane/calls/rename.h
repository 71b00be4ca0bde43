/* Renames that work on the machine, and that a lane's mounts would refuse with EXDEV. */
#pragma once
#include "lane/calls/lane_path.h"

/* Makes such a rename by copying. Returns an outcome as for trap_answer: for any other rename,
 * CALL_PROCEED. `flags` are those of renameat2. */
int rename_across_mounts(const LanePath *from, const LanePath *to, unsigned flags);
