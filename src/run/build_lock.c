#include "run/build_lock.h"

#include "project/workspace.h"

char *build_lock_folder(LockScope scope, const char *root)
{
    return scope == LOCK_REPOSITORY ? workspace_repository(root) : g_strdup(root);
}

bool build_lock_take(Run *run, bool exclusive, GError **error)
{
    if (run->settings->no_lock) {
        run_notice(run, NOTICE_WARNING, "no-lock",
                   "this run does not hold the build lock (--no-lock)");
        return true;
    }
    g_autofree char *folder = build_lock_folder(run->settings->lock, run->root);
    if ((run->lock = lock_join(folder, exclusive, error)) == NULL)
        return false;
    g_autofree char *obstacle = lock_obstacle(run->lock);
    if (obstacle != NULL)
        run_notice(run, NOTICE_INFO, "lock-wait", "waiting for the build lock, behind %s",
                   obstacle);
    return lock_wait(run->lock, run->settings->lock_timeout_usec, run->cancel_fd, error);
}
