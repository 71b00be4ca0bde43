/* The files of a result, in the results folder. Paths that these return are relative to it. */
#pragma once
#include "run/station.h"

/* A new place for a file of that name, whose folder exists. `out_path` gets it in full. */
char *attachment_place(Run *run, const char *name, char **out_path, GError **error);

/* Copies those at `locations`, which may be NULL, out of the lane, and adds each to `kept`. */
void attachments_keep(Station *station, const char *test_name, const char *const *locations,
                      GStrvBuilder *kept);
