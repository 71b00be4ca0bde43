/* The build lock as the settings ask for it. */
#pragma once
#include "run/context.h"

/* The folder whose lock that is, for the caller to free. */
char *build_lock_folder(LockScope scope, const char *root);

/* Waits for it, and says so when it has to. Leaves run->lock NULL with --no-lock. */
bool build_lock_take(Run *run, bool exclusive, GError **error);
