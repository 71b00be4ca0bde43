/* Finds and reads lanes.ini. */
#pragma once
#include "config/config.h"

/* The first lanes.ini from the current folder up to the work tree's root, or NULL. */
char *config_find_nearest(void);

/* Reads `path`, or for NULL the nearest file. With no file, returns the defaults. */
Config *config_load(const char *path, GError **error);
