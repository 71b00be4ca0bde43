#include "lane/calls/rename.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* The mount that holds the path's folder, or the nearest one above it that exists. */
static uint64_t mount_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct statx status;
    if (statx(AT_FDCWD, folder, 0, STATX_MNT_ID, &status) == 0)
        return status.stx_mnt_id;
    return folder[1] != '\0' ? mount_of(folder) : 0;
}

int rename_across_mounts(const LanePath *from, const LanePath *to, unsigned flags)
{
    g_autofree char *source = lane_path_from_outside(from), *target = lane_path_from_outside(to);
    /* overlayfs does not rename a folder that its lower layer has. */
    bool may_be_refused =
        (from->is_private && S_ISDIR(from->status.st_mode)) || mount_of(source) != mount_of(target);
    if (!may_be_refused || (flags & ~RENAME_NOREPLACE) != 0 ||
        mount_of(from->text) != mount_of(to->text))
        return CALL_PROCEED;
    if (renameat2(AT_FDCWD, source, AT_FDCWD, target, flags) == 0)
        return 0;
    if (errno != EXDEV)
        return errno;

    g_autofree char *origin = g_path_get_dirname(source), *folder = g_path_get_dirname(target);
    g_autofree char *copy = g_strdup_printf("%s/.lanes-rename-%d", folder, getpid());
    if (access(origin, W_OK) < 0)
        return errno;
    bool is_moved =
        tree_copy(source, copy) && renameat2(AT_FDCWD, copy, AT_FDCWD, target, flags) == 0;
    int outcome = is_moved ? 0 : errno;
    tree_remove(is_moved ? source : copy);
    return outcome;
}
