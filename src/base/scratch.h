/* This process's folder in TMPDIR. Every process that uses it holds a lock on a file in it, so a
 * later run can tell that a killed one has abandoned it. */
#pragma once
#include "base/error.h"

/* Its path, with no links. The first call makes it, and it is removed when the process exits. Other
 * users may pass through it, but not list it. */
const char *scratch_folder(GError **error);

/* Makes a folder in it for this user alone, with a name that starts with `prefix`. */
char *scratch_make(const char *prefix, GError **error);

/* Keeps another process's folder in use until the returned descriptor is closed. */
int scratch_hold(const char *folder);

/* Removes the folder if it is this user's, and no process holds it. */
void scratch_remove_if_abandoned(const char *folder);

/* The same for each one in TMPDIR. */
void scratch_remove_all_abandoned(void);
