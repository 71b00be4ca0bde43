#include "run/plan/build_lock.h"

#include "project/workspace.h"

char *build_lock_folder(LockScope scope, const char *root)
{
    return scope == LOCK_REPOSITORY ? workspace_repository(root) : g_strdup(root);
}

bool build_lock_take(Recorder *recorder, bool exclusive, Lock **out_lock, GError **error)
{
    const RunInfo *info = recorder->info;
    if (info->settings->no_lock) {
        recorder_warn(recorder, "no-lock", "this run does not hold the build lock (--no-lock)");
        return true;
    }
    g_autofree char *folder = build_lock_folder(info->settings->lock, info->root);
    if ((*out_lock = lock_join(folder, exclusive, error)) == NULL)
        return false;
    g_autofree char *obstacle = lock_obstacle(*out_lock);
    if (obstacle != NULL)
        recorder_inform(recorder, "lock-wait", "waiting for the build lock, behind %s", obstacle);
    return lock_wait(*out_lock, info->settings->lock_timeout_usec, info->cancel_fd, error);
}
