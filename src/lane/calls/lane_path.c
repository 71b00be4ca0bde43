#include "lane/calls/lane_path.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Another lane may change where a path leads. */
#define RECENT_USEC (10 * G_TIME_SPAN_MILLISECOND)
#define DELETED " (deleted)"

enum {
    USUAL_LENGTH = 256
};

static int root_fd, own_fds;
static const char *scratch;

static struct {
    char *given;
    int fd;
    int64_t until;
    LanePath folder;
} recent = {.fd = -1};

void lane_paths_open(pid_t agent, const char *own_scratch)
{
    scratch = own_scratch;
    g_autofree char *root = g_strdup_printf("/proc/%d/root", agent);
    root_fd = open(root, O_PATH | O_CLOEXEC);
    own_fds = open("/proc/self/fd", O_PATH | O_CLOEXEC);
}

bool lane_paths_have_mounts(void)
{
    return scratch == NULL;
}

bool lane_path_is_own(const char *path)
{
    return scratch != NULL && path_inside(path, scratch) != NULL;
}

bool lane_path_read(const TrappedCall *call, int argument, char out[PATH_MAX])
{
    return memchr(out, '\0', trap_read(call, argument, out, USUAL_LENGTH)) != NULL ||
           memchr(out, '\0', trap_read(call, argument, out, PATH_MAX)) != NULL;
}

char *lane_path_absolute(const TrappedCall *call, PathArguments where)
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

/* Fills in all of it but `exists` and `has_folder`. */
static bool describe(int fd, LanePath *out)
{
    ssize_t length = fd < 0 ? -1 : readlinkat(own_fds, DECIMAL(fd), out->text, PATH_MAX - 1);
    if (length <= 0 || fstat(fd, &out->status) < 0)
        return false;
    out->text[length] = '\0';
    /* Another process may have deleted it just now. */
    if (out->status.st_nlink == 0 && g_str_has_suffix(out->text, DELETED))
        out->text[length - strlen(DELETED)] = '\0';
    if (scratch != NULL) {
        out->is_private = lane_path_is_own(out->text);
        return true;
    }
    /* A file goes by its folder, since another lane may replace it at any moment. */
    bool is_folder = S_ISDIR(out->status.st_mode);
    g_autofree char *folder = is_folder ? g_strdup(out->text) : g_path_get_dirname(out->text);
    struct stat inside = out->status, real;
    out->is_private =
        (is_folder || fstatat(root_fd, folder + 1, &inside, AT_EMPTY_PATH) == 0) &&
        (stat(folder, &real) < 0 || real.st_dev != inside.st_dev || real.st_ino != inside.st_ino);
    return true;
}

static void append_name(LanePath *path, const char *slash_and_name)
{
    g_strlcat(path->text, slash_and_name + (path->text[1] == '\0'), PATH_MAX);
}

/* Most calls are about a plain file, in the folder of the call before. */
static bool resolve_in_recent(const char *path, const char *slash, LanePath *out)
{
    int64_t now = g_get_monotonic_time();
    size_t length = slash - path + 1;
    if (recent.fd < 0 || now > recent.until || strlen(recent.given) != length ||
        strncmp(recent.given, path, length) != 0) {
        fd_close(&recent.fd);
        g_free(recent.given);
        recent.given = g_strndup(path, length);
        recent.fd = open_in_lane(recent.given, O_DIRECTORY);
        recent.until = now + RECENT_USEC;
        if (!describe(recent.fd, &recent.folder)) {
            fd_close(&recent.fd);
            return false;
        }
    }
    out->status = recent.folder.status;
    out->exists = fstatat(recent.fd, slash + 1, &out->status, AT_SYMLINK_NOFOLLOW) == 0;
    out->is_private = recent.folder.is_private;
    g_strlcpy(out->text, recent.folder.text, PATH_MAX);
    append_name(out, slash);
    return !out->exists || S_ISREG(out->status.st_mode);
}

bool lane_path_resolve(const TrappedCall *call, PathArguments where, bool follows, LanePath *out)
{
    g_autofree char *path = lane_path_absolute(call, where);
    return path != NULL && lane_path_find(path, follows, out);
}

bool lane_path_find(char *path, bool follows, LanePath *out)
{
    char *end = path + strlen(path);
    while (end > path + 1 && end[-1] == '/')
        *--end = '\0';
    out->has_folder = true;
    if (end > path + 1 && resolve_in_recent(path, strrchr(path, '/'), out))
        return true;

    /* What is done to a folder or a link may change where any path leads. */
    fd_close(&recent.fd);
    autofd int fd = open_in_lane(path, follows ? 0 : O_NOFOLLOW);
    out->exists = fd >= 0;
    for (bool is_first = true; fd < 0 && end > path; is_first = false) {
        end = memrchr(path, '/', end - path);
        g_autofree char *folder = g_strndup(path, end - path + 1);
        fd = open_in_lane(folder, O_DIRECTORY);
        out->has_folder = is_first;
    }
    if (!describe(fd, out))
        return false;
    if (!out->exists)
        append_name(out, end);
    return true;
}

char *lane_path_from_outside(const LanePath *path)
{
    return g_strdup_printf("/proc/self/fd/%d%s", root_fd, path->text);
}
