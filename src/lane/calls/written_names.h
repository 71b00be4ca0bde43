/* The last names of all outside paths that the run's hosts have written, in memory that its keepers
 * share. It spares nearly every read a claim. */
#pragma once
#include <stdbool.h>

/* `scratch` is as in LaneSpec. */
void written_names_open(const char *scratch);

void written_names_add(const char *path);

/* Now and then it is true of a name that was never added. */
bool written_names_may_have(const char *path);
