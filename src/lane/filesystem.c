#include "lane/filesystem.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

/* Paths of the form /proc/self/fd/N stay valid when /tmp is covered, and need no escaping in mount
 * options. Their descriptors last as long as the agent. */
struct Filesystem {
    const LaneSpec *spec;
    char *scratch, *kept;
    GPtrArray *sources; /* for each mount: the real file, or NULL when it has gone */
    GPtrArray *uppers;  /* for each mount: what tests wrote, or NULL */
};

static char *pin(const char *path)
{
    int fd = open(path, O_PATH | O_CLOEXEC);
    return fd < 0 ? NULL : g_strdup_printf("/proc/self/fd/%d", fd);
}

static bool bind_mount(const char *source, const char *target, GError **error)
{
    if (g_file_test(source, G_FILE_TEST_IS_DIR))
        g_mkdir_with_parents(target, 0755);
    else
        mknod(target, S_IFREG | 0600, 0);
    return mount(source, target, NULL, MS_BIND | MS_REC, NULL) == 0 ||
           fail_errno(error, EXIT_SETUP, "cannot mount %s", target);
}

/* Returns the upper folder, or NULL and errno. */
static char *overlay(const char *lower, const char *store, const char *target)
{
    g_autofree char *upper = g_build_filename(store, "upper", NULL);
    g_autofree char *work = g_build_filename(store, "work", NULL);
    /* Without `volatile`, ending a lane would sync the whole disk. */
    g_autofree char *options = g_strdup_printf(
        "lowerdir=%s,upperdir=%s,workdir=%s,userxattr,volatile", lower, upper, work);
    if (mkdir(upper, 0755) < 0 || mkdir(work, 0700) < 0 ||
        mount("lanes", target, "overlay", 0, options) < 0)
        return NULL;
    return g_steal_pointer(&upper);
}

static char *mount_copy(const Filesystem *filesystem, size_t index, const char *target)
{
    const char *lower = filesystem->sources->pdata[index];
    g_autofree char *store = g_strdup_printf("%s/copy-%zu", filesystem->scratch, index);
    if (mkdir(store, 0700) < 0)
        return NULL;
    char *upper = overlay(lower, store, target);
    /* Not every filesystem can hold an upper layer; a container's own overlay cannot. */
    if (upper == NULL && mount("lanes", store, "tmpfs", 0, "mode=700") == 0)
        upper = overlay(lower, store, target);
    return upper;
}

static bool hide(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return !g_file_test(path, G_FILE_TEST_EXISTS) || bind_mount("/dev/null", path, error);
    return mount("lanes", path, "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777") == 0 ||
           fail_errno(error, EXIT_SETUP, "cannot hide %s", path);
}

static bool mount_kind(Filesystem *filesystem, MountKind kind, GString *missing_isolation,
                       GError **error)
{
    for (size_t i = 0; i < filesystem->sources->len; i++) {
        const Mount *wanted = &g_array_index(filesystem->spec->mounts, Mount, i);
        const char *source = filesystem->sources->pdata[i];
        if (wanted->kind != kind || source == NULL)
            continue;
        if (kind != MOUNT_COPY) {
            if (kind == MOUNT_HIDDEN ? !hide(wanted->path, error)
                                     : !bind_mount(source, wanted->path, error))
                return false;
            continue;
        }
        filesystem->uppers->pdata[i] = mount_copy(filesystem, i, wanted->path);
        if (filesystem->uppers->pdata[i] == NULL)
            g_string_append_printf(missing_isolation,
                                   "all lanes write to %s, as overlayfs failed: %s\n", wanted->path,
                                   g_strerror(errno));
    }
    return true;
}

static bool replace_scratch_space(const Filesystem *filesystem, GError **error)
{
    /* On disk, like the real one: tests write large files there. */
    g_autofree char *tmp = g_build_filename(filesystem->scratch, "tmp", NULL);
    if (chmod(tmp, 01777) < 0)
        return fail_errno(error, EXIT_SETUP, "cannot make a private /tmp");
    if (g_file_test("/dev/shm", G_FILE_TEST_IS_DIR) &&
        mount("lanes", "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777") < 0)
        return fail_errno(error, EXIT_SETUP, "cannot mount a private /dev/shm");
    return filesystem->spec->network == NETWORK_HOST || bind_mount(tmp, "/tmp", error);
}

Filesystem *filesystem_mount(const LaneSpec *spec, bool own_pids, GString *missing_isolation,
                             GError **error)
{
    if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return fail_errno_null(error, EXIT_SETUP, "cannot make mounts private");
    if (own_pids && mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
        return fail_errno_null(error, EXIT_SETUP, "cannot mount /proc");

    /* Everything is pinned before anything is covered. A failure ends the agent, which frees it. */
    Filesystem *filesystem = g_new(Filesystem, 1);
    *filesystem = (Filesystem){spec, pin(spec->scratch), pin(spec->kept_folder), g_ptr_array_new(),
                               g_ptr_array_new()};
    if (filesystem->scratch == NULL || filesystem->kept == NULL)
        return fail_errno_null(error, EXIT_SETUP, "cannot open the lane's folders");
    for (size_t i = 0; i < spec->mounts->len; i++) {
        g_ptr_array_add(filesystem->sources, pin(g_array_index(spec->mounts, Mount, i).path));
        g_ptr_array_add(filesystem->uppers, NULL);
    }
    bool mounted = replace_scratch_space(filesystem, error) &&
                   mount_kind(filesystem, MOUNT_VISIBLE, missing_isolation, error) &&
                   mount_kind(filesystem, MOUNT_COPY, missing_isolation, error) &&
                   mount_kind(filesystem, MOUNT_SHARED, missing_isolation, error) &&
                   mount_kind(filesystem, MOUNT_HIDDEN, missing_isolation, error);
    return mounted ? filesystem : NULL;
}

/* Copies the regular files. The rest is sockets, links and overlayfs' marks for what was removed.
 */
static bool keep_tree(const char *from, const char *original, const char *to, GError **error)
{
    struct stat status;
    /* Coverage tools rewrite these. */
    bool is_binary = g_str_has_suffix(from, ".dll") || g_str_has_suffix(from, ".pdb");
    if (lstat(from, &status) < 0 || (is_binary && access(original, F_OK) == 0))
        return true;
    if (S_ISREG(status.st_mode)) {
        autofd int fd = open(from, O_RDONLY | O_CLOEXEC);
        return fd >= 0 ? file_copy_from_fd(fd, to, error)
                       : fail_errno(error, EXIT_SETUP, "cannot keep %s", to);
    }
    g_autoptr(GDir) folder = S_ISDIR(status.st_mode) ? g_dir_open(from, 0, NULL) : NULL;
    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *source = g_build_filename(from, name, NULL);
        g_autofree char *target = g_build_filename(to, name, NULL);
        g_autofree char *lower = g_build_filename(original, name, NULL);
        if (!keep_tree(source, lower, target, error))
            return false;
    }
    return true;
}

bool filesystem_keep_written(const Filesystem *filesystem, GError **error)
{
    for (size_t i = 0; i < filesystem->uppers->len; i++) {
        const char *upper = filesystem->uppers->pdata[i];
        g_autofree char *target = g_build_filename(
            filesystem->kept, g_array_index(filesystem->spec->mounts, Mount, i).name, NULL);
        if (upper != NULL && !keep_tree(upper, filesystem->sources->pdata[i], target, error))
            return false;
    }
    return true;
}
