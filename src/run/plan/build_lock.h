/* The build lock as the settings ask for it. */
#pragma once
#include "lock/lock.h"
#include "run/result/recorder.h"

/* The folder whose lock that is, for the caller to free. */
char *build_lock_folder(LockScope scope, const char *root);

/* Waits for it, and says so when it has to. Leaves *out_lock alone with --no-lock. */
bool build_lock_take(Recorder *recorder, bool exclusive, Lock **out_lock, GError **error);
