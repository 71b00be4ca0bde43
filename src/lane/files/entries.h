/* Shows what a temporary folder holds in a plain private folder, where no overlay can. Each takes
 * only so many entries, so that a lane opens quickly. */
#pragma once
#include "lane/spec.h"

/* Fills `folder`, which is mounted in the place of the machine's `real` one. Small files are
 * copied, and the rest is bound, and so shared. */
void entries_bind(const char *real, const char *folder, const GArray *mounts);

/* For a lane that sees `real` itself too: fills `folder` with links to its entries. Small files,
 * and small folders that tests have left, it can copy instead. */
void entries_link(const char *real, const char *folder, bool copies_small);
