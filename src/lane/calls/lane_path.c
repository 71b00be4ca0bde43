#include "lane/calls/lane_path.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DELETED " (deleted)"

enum {
    USUAL_LENGTH = 256
};

static int root_fd, own_fds;

void lane_paths_open(pid_t agent)
{
    g_autofree char *root = g_strdup_printf("/proc/%d/root", agent);
    root_fd = open(root, O_PATH | O_CLOEXEC);
    own_fds = open("/proc/self/fd", O_PATH | O_CLOEXEC);
}

bool lane_path_read(const TrappedCall *call, int argument, char out[PATH_MAX])
{
    return memchr(out, '\0', trap_read(call, argument, out, USUAL_LENGTH)) != NULL ||
           memchr(out, '\0', trap_read(call, argument, out, PATH_MAX)) != NULL;
}

static char *make_absolute(const TrappedCall *call, PathArguments where)
{
    char text[PATH_MAX];
    if (!lane_path_read(call, where.text, text))
        return NULL;
    if (text[0] == '/')
        return g_strdup(text);
    int fd = where.folder < 0 ? AT_FDCWD : (int)call->arguments[where.folder];
    g_autofree char *link = fd == AT_FDCWD ? g_strdup_printf("/proc/%d/cwd", call->thread)
                                           : g_strdup_printf("/proc/%d/fd/%d", call->thread, fd);
    g_autofree char *folder = g_file_read_link(link, NULL);
    return folder != NULL ? g_strconcat(folder, "/", text, NULL) : NULL;
}

static int open_in_lane(const char *path, int flags)
{
    struct open_how how = {.flags = flags | O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int fd;
    do /* The kernel gives up on ".." when anything is renamed or mounted meanwhile. */
        fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how);
    while (fd < 0 && errno == EAGAIN);
    return fd;
}

/* By its folder, since another lane may replace a file at any moment. */
static bool is_private(const char *path, const struct stat *status)
{
    g_autofree char *folder = S_ISDIR(status->st_mode) ? g_strdup(path) : g_path_get_dirname(path);
    struct stat inside = *status, real;
    if (!S_ISDIR(status->st_mode) && fstatat(root_fd, folder + 1, &inside, AT_EMPTY_PATH) < 0)
        return false;
    return stat(folder, &real) < 0 || real.st_dev != inside.st_dev || real.st_ino != inside.st_ino;
}

bool lane_path_resolve(const TrappedCall *call, PathArguments where, bool follows, LanePath *out)
{
    g_autofree char *path = make_absolute(call, where);
    if (path == NULL)
        return false;
    autofd int fd = open_in_lane(path, follows ? 0 : O_NOFOLLOW);
    out->exists = fd >= 0;
    out->has_folder = true;
    char *end = path + strlen(path);
    while (end > path + 1 && end[-1] == '/')
        *--end = '\0';
    for (bool is_first = true; fd < 0 && end > path; is_first = false) {
        end = memrchr(path, '/', end - path);
        g_autofree char *folder = g_strndup(path, end - path + 1);
        fd = open_in_lane(folder, O_DIRECTORY);
        out->has_folder = is_first;
    }
    ssize_t length = fd < 0 ? -1 : readlinkat(own_fds, DECIMAL(fd), out->text, PATH_MAX - 1);
    if (length <= 0 || fstat(fd, &out->status) < 0)
        return false;
    out->text[length] = '\0';
    /* Another process may have deleted it just now. */
    if (out->status.st_nlink == 0 && g_str_has_suffix(out->text, DELETED))
        out->text[length -= (ssize_t)strlen(DELETED)] = '\0';
    out->is_private = is_private(out->text, &out->status);
    if (!out->exists)
        g_strlcpy(out->text + length, end + (length == 1), PATH_MAX - length);
    return true;
}

char *lane_path_from_outside(const LanePath *path)
{
    return g_strdup_printf("/proc/self/fd/%d%s", root_fd, path->text);
}
