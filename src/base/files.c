#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

void fd_close(int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
}

bool fd_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));
        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

bool file_copy_from_fd(int from, const char *to, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(to);
    if (!folder_make(folder, error))
        return false;
    autofd int fd = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    ssize_t copied = fd < 0 ? -1 : 1;
    while (copied > 0)
        copied = TEMP_FAILURE_RETRY(sendfile(fd, from, NULL, 1 << 30));
    return copied == 0 || fail_errno(error, EXIT_SETUP, "cannot write %s", to);
}

FILE *file_scratch(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "lanes-XXXXXX", NULL);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return fail_errno_null(error, EXIT_SETUP, "cannot write in %s", g_get_tmp_dir());
    unlink(path);
    return fdopen(fd, "w+");
}

bool folder_make(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           fail_errno(error, EXIT_SETUP, "cannot make the folder %s", path);
}

static bool copy_entries(const char *from, const char *to)
{
    g_autoptr(GDir) folder = g_dir_open(from, 0, NULL);
    bool is_whole = folder != NULL && mkdir(to, 0700) == 0;
    for (const char *name; is_whole && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *source = g_build_filename(from, name, NULL);
        g_autofree char *target = g_build_filename(to, name, NULL);
        is_whole = tree_copy(source, target);
    }
    return is_whole;
}

static bool copy_contents(const char *from, const char *to, const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return copy_entries(from, to);
    if (S_ISLNK(status->st_mode)) {
        g_autofree char *target = g_file_read_link(from, NULL);
        return target != NULL && symlink(target, to) == 0;
    }
    if (!S_ISREG(status->st_mode))
        return mknod(to, status->st_mode, status->st_rdev) == 0;
    /* No other user can read it before it has its mode. */
    autofd int fd = open(from, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && mknod(to, S_IFREG | 0600, 0) == 0 && file_copy_from_fd(fd, to, NULL);
}

bool tree_copy(const char *from, const char *to)
{
    struct stat status;
    if (lstat(from, &status) < 0 || !copy_contents(from, to, &status))
        return false;
    /* Only root can give a file away, and only a file of the same owner may keep its privilege. */
    bool has_owner = lchown(to, status.st_uid, status.st_gid) == 0;
    mode_t mode = status.st_mode & (has_owner ? ALLPERMS : ACCESSPERMS | S_ISVTX);
    return (S_ISLNK(status.st_mode) || chmod(to, mode) == 0) &&
           utimensat(AT_FDCWD, to, (struct timespec[]){status.st_atim, status.st_mtim},
                     AT_SYMLINK_NOFOLLOW) == 0;
}

void tree_remove(const char *path)
{
    if (path == NULL || unlink(path) == 0 || errno != EISDIR)
        return;
    /* Tests, and overlayfs, leave folders that their owner may not enter. */
    chmod(path, 0700);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        tree_remove(child);
    }
    rmdir(path);
}

char *path_resolve(const char *path)
{
    /* Name by name, since ".." after a link leads to the parent of the link's target. */
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    g_autofree char *start = g_canonicalize_filename(path[0] == '/' ? "/" : ".", NULL);
    char *resolved = realpath(start, NULL);
    if (resolved == NULL)
        resolved = g_steal_pointer(&start);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *parent = resolved;
        g_autofree char *child = g_canonicalize_filename(*name, parent);
        resolved = realpath(child, NULL);
        if (resolved == NULL)
            resolved = g_steal_pointer(&child);
    }
    return resolved;
}

const char *path_inside(const char *path, const char *folder)
{
    if (strcmp(folder, "/") == 0)
        return path[0] == '/' ? path + 1 : NULL;
    if (!g_str_has_prefix(path, folder))
        return NULL;
    const char *rest = path + strlen(folder);
    if (rest[0] == '/')
        return rest + 1;
    return rest[0] == '\0' ? rest : NULL;
}

bool path_ends_in_any(const char *path, const char *const *endings)
{
    for (; *endings != NULL; endings++)
        if (g_str_has_suffix(path, *endings))
            return true;
    return false;
}

bool path_is_code(const char *path)
{
    static const char *const code[] = {".dll", ".exe", ".so", ".deps.json", ".runtimeconfig.json",
                                       NULL};
    const char *slash = strrchr(path, '/');
    return path_ends_in_any(path, code) || strstr(slash != NULL ? slash : path, ".so.") != NULL;
}

char *path_for_display(const char *path)
{
    g_autofree char *here = path_resolve(".");
    const char *rest = path_inside(path, here);
    if (rest == NULL)
        return g_strdup(path);
    return g_strdup(rest[0] == '\0' ? "." : rest);
}
