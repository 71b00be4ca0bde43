/* The paths that a host is given when it runs from a copy of the output folder. */
#pragma once
#include "model/test.h"

/* A Suite that has only those paths. */
Suite *suite_paths_moved(const Suite *suite, const char *folder);
