/* What an overlay cannot copy: other mounts, and the files of users whom a lane does not have. */
#pragma once
#include "lane/spec.h"

/* Keeps each such entry of the temporary folders visible. */
void uncopyable_keep_visible(GArray *mounts);

bool folder_has_mount_below(const char *folder);
