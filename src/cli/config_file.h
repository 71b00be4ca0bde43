/* Finds and reads lanes.ini. */
#pragma once
#include "config/config.h"

/* Reads `path`; for NULL, the nearest lanes.ini from the current folder up to the work tree's root.
 * With no file, returns the defaults. */
Config *config_load(const char *path, GError **error);
