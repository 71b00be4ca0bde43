#include "lane/files/real_path.h"

#include "base/files.h"
#include "base/write_mark.h"
#include "lane/files/overlay.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_COPIED_BYTES = 256 << 20,
};

static GBytes *not_text(char kind, const char *text)
{
    return g_string_free_to_bytes(
        g_string_append(g_string_new_len((char[]){'\0', kind}, 2), text != NULL ? text : ""));
}

GBytes *real_path_read(const char *path, bool may_change)
{
    struct stat status = {0};
    lstat(path, &status);
    if (S_ISLNK(status.st_mode)) {
        g_autofree char *target = g_file_read_link(path, NULL);
        return not_text('l', target);
    }
    char *bytes;
    size_t length;
    if (S_ISREG(status.st_mode) && may_change && status.st_size <= MAX_COPIED_BYTES &&
        g_file_get_contents(path, &bytes, &length, NULL))
        return g_bytes_new_take(bytes, length);
    g_autoptr(GMappedFile) mapped =
        S_ISREG(status.st_mode) && !may_change ? g_mapped_file_new(path, false, NULL) : NULL;
    return mapped != NULL ? g_mapped_file_get_bytes(mapped) : not_text('?', path);
}

bool real_path_move(const char *from, const char *to)
{
    if (rename(from, to) < 0)
        return errno == EXDEV && tree_copy(from, to);
    overlay_remove_marks(to);
    return true;
}

static int open_folder(const char *path, int flags)
{
    struct open_how how = {.flags = flags | O_DIRECTORY | O_CLOEXEC,
                           .resolve = RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

static int open_parent(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return open_folder(parent, O_PATH);
}

static const char *name_of(const char *path)
{
    return strrchr(path, '/') + 1;
}

static bool rename_into(const char *from, int folder, const char *name, bool replaces,
                        bool is_marked)
{
    if (is_marked)
        write_mark_set(from);
    /* NFS knows no flags. */
    return renameat2(AT_FDCWD, from, folder, name, replaces ? 0 : RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && renameat(AT_FDCWD, from, folder, name) == 0);
}

bool real_path_place(const char *from, const char *to, bool replaces, bool is_marked)
{
    autofd int folder = open_parent(to);
    if (folder < 0)
        return false;
    if (rename_into(from, folder, name_of(to), replaces, is_marked))
        return true;
    if (errno != EXDEV)
        return false;
    g_autofree char *copy = g_strdup_printf("/proc/self/fd/%d/.lanes-%08x", folder, g_random_int());
    if (tree_copy(from, copy) && rename_into(copy, folder, name_of(to), replaces, is_marked))
        return true;
    unlink(copy);
    return false;
}

bool real_path_make_folder(const char *path)
{
    autofd int folder = open_parent(path);
    return folder >= 0 && mkdirat(folder, name_of(path), 0700) == 0;
}

void real_path_set_mode(const char *folder, mode_t mode)
{
    autofd int fd = open_folder(folder, O_RDONLY);
    if (fd >= 0)
        fchmod(fd, mode & ALLPERMS);
}

void real_path_delete(const char *path)
{
    autofd int folder = open_parent(path);
    if (folder >= 0 && unlinkat(folder, name_of(path), 0) < 0 && errno == EISDIR)
        unlinkat(folder, name_of(path), AT_REMOVEDIR);
}
