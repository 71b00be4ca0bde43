/* The work tree that a run belongs to, and the folder where lanes keeps its state. */
#pragma once
#include "base/error.h"

#define WORKSPACE_STATE ".lanes"

/* The root of the git work tree around the current folder; outside git, the current folder.
 * The caller owns it. */
char *workspace_root(void);

/* The git folder that all work trees of the repository at `root` share; outside git, `root`.
 * The caller owns it. */
char *workspace_repository(const char *root);

/* Makes ROOT/.lanes, which git ignores, and returns its path for the caller to free.
 * Fails with EXIT_SETUP, also when the folder exists and cannot be written. */
char *workspace_state_folder(const char *root, GError **error);

/* The state folders of the repository's other work trees, whether or not they exist. */
char **workspace_other_state_folders(const char *root);
