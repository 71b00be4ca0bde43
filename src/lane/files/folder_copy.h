/* Where a lane has no mounts, its copy of an output folder is a real one. That lies beside the
 * original, since tests find their files by going up from there, and its name has a suffix. */
#pragma once
#include <stdbool.h>

/* For the lane with that scratch folder. */
char *folder_copy_suffix(const char *scratch);

/* Where the suffix is in a path inside such a copy; or NULL. */
const char *folder_copy_find(const char *path, const char *suffix);

/* Whether there may be one: the folder above can be written, and this one is not too large. */
bool folder_copy_is_possible(const char *folder);
