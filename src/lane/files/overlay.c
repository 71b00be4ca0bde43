#include "lane/files/overlay.h"

#include "base/collections.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define COPIED "user.lanes.copied"

char *overlay_upper(const char *store, const GArray *mounts, size_t index)
{
    const Mount *copy = &g_array_index(mounts, Mount, index);
    return copy->kind == MOUNT_TEMP && strcmp(copy->path, machine_temp_folder()) == 0
               ? g_build_filename(store, TEMP_UPPER_NAME, NULL)
               : g_strdup_printf("%s/copies/%zu", store, index);
}

char *overlay_real_path(const char *scratch, const char *path)
{
    g_autofree char *temp = g_build_filename(scratch, TEMP_UPPER_NAME, NULL);
    const char *inside = path_inside(path, temp);
    return inside != NULL ? g_build_filename(machine_temp_folder(), inside, NULL) : g_strdup(path);
}

void overlay_mark_as_prepared(const char *path)
{
    utimensat(AT_FDCWD, path, (struct timespec[2]){0}, AT_SYMLINK_NOFOLLOW);
}

/* It no longer fits once the file has been written or renamed. */
static char *copy_mark(const char *path, const struct stat *status)
{
    return g_strdup_printf("%" PRId64 "%s", timespec_usec(status->st_mtim), strrchr(path, '/'));
}

bool overlay_mark_as_copied(const char *path)
{
    struct stat status;
    g_autofree char *mark = lstat(path, &status) == 0 ? copy_mark(path, &status) : NULL;
    return mark != NULL && lsetxattr(path, COPIED, mark, strlen(mark), 0) == 0;
}

bool overlay_is_as_prepared(const char *path, const struct stat *status, int64_t ready_at)
{
    char found[2 * NAME_MAX] = "";
    if (lgetxattr(path, COPIED, found, sizeof found - 1) <= 0)
        return timespec_usec(status->st_mtim) == 0 && timespec_usec(status->st_ctim) <= ready_at;
    g_autofree char *mark = copy_mark(path, status);
    return strcmp(found, mark) == 0;
}

void overlay_remove_marks(const char *path)
{
    lremovexattr(path, COPIED);
    lremovexattr(path, "user.overlay.origin");
}

bool overlay_make_upper(const char *store, const GArray *mounts, size_t index, const char *lower)
{
    g_autofree char *copies = g_build_filename(store, "copies", NULL);
    g_autofree char *upper = overlay_upper(store, mounts, index);
    struct stat real;
    if (stat(lower, &real) < 0 || (mkdir(copies, 0700) < 0 && errno != EEXIST) ||
        (mkdir(upper, 0700) < 0 && errno != EEXIST))
        return false;
    /* Other users can reach TMPDIR's, and only root's lanes have processes of theirs. */
    mode_t withheld = geteuid() == 0 ? 0 : S_IWGRP | S_IWOTH;
    return chmod(upper, (real.st_mode & ALLPERMS & ~withheld) | S_IRWXU) == 0;
}

/* A folder is covered by an empty one, and anything else by overlayfs' mark for what is deleted. */
static void cover(const char *upper, const char *lower, const char *name)
{
    g_autofree char *real = g_build_filename(lower, name, NULL);
    g_autofree char *path = g_build_filename(upper, name, NULL);
    struct stat status;
    if (lstat(real, &status) < 0)
        return;
    if (!S_ISDIR(status.st_mode)) {
        mknod(path, S_IFCHR, 0);
    } else if (mkdir(path, 0700) == 0) {
        setxattr(path, OVERLAY_OPAQUE, "y", 1, 0);
        chmod(path, status.st_mode & ALLPERMS);
    }
}

bool overlay_mount(const char *store, const GArray *mounts, size_t index, const char *lower)
{
    const char *target = g_array_index(mounts, Mount, index).path;
    g_autofree char *upper = overlay_upper(store, mounts, index);
    g_autofree char *work = g_strdup_printf("%s/copies/%zu-work", store, index);
    if (!overlay_make_upper(store, mounts, index, lower) || mkdir(work, 0700) < 0)
        return false;
    for (EACH_AT(const Mount, absent, mounts)) {
        const char *name = absent->kind == MOUNT_ABSENT ? path_inside(absent->path, target) : NULL;
        if (name != NULL && strchr(name, '/') == NULL)
            cover(upper, lower, name);
    }
    /* Without `volatile`, ending a lane would sync the whole disk. */
    g_autofree char *options = g_strdup_printf(
        "lowerdir=%s,upperdir=%s,workdir=%s,userxattr,volatile", lower, upper, work);
    if (mount("lanes", target, "overlay", 0, options) == 0)
        return true;
    int cause = errno;
    tree_remove(upper);
    errno = cause;
    return false;
}
