#include "lane/filesystem.h"

#include "base/files.h"
#include "lane/files/entries.h"
#include "lane/files/overlay.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Leaves room, in the 107 bytes of a Unix socket's path, for the names that .NET gives them. */
    MAX_TEMP_PATH = 56,
};

/* Paths of the form /proc/self/fd/N stay valid when /tmp is covered, and need no escaping in mount
 * options. Their descriptors last as long as the agent. */
struct Filesystem {
    const LaneSpec *spec;
    char *scratch, *kept;
    char *memory; /* the store in memory, once it is needed */
    int memory_fd;
    char *temp_upper;   /* the real path of TMPDIR's upper folder, if that is to be its name */
    GPtrArray *sources; /* for each mount: the real file, or NULL when it has gone */
    GPtrArray *uppers;  /* for each mount: what tests wrote, or NULL */
};

static const Mount *mount_at(const Filesystem *filesystem, size_t index)
{
    return &g_array_index(filesystem->spec->mounts, Mount, index);
}

static char *pin(const char *path)
{
    int fd = open(path, O_PATH | O_CLOEXEC);
    return fd < 0 ? NULL : g_strdup_printf("/proc/self/fd/%d", fd);
}

/* Only a folder that the lane has emptied lacks it. */
static void make_mount_point(const char *path, bool is_folder)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (access(path, F_OK) == 0)
        return;
    make_mount_point(parent, true);
    if ((is_folder ? mkdir(path, 0755) : mknod(path, S_IFREG | 0600, 0)) == 0)
        overlay_mark_as_prepared(path);
}

static bool bind_mount(const char *source, const char *target, GError **error)
{
    make_mount_point(target, g_file_test(source, G_FILE_TEST_IS_DIR));
    return mount(source, target, NULL, MS_BIND | MS_REC, NULL) == 0 ||
           fail_errno(error, EXIT_SETUP, "cannot mount %s", target);
}

static bool hide(const char *source, const char *path, GError **error)
{
    if (!g_file_test(source, G_FILE_TEST_IS_DIR))
        return bind_mount("/dev/null", path, error);
    make_mount_point(path, true);
    return mount("lanes", path, "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777") == 0 ||
           fail_errno(error, EXIT_SETUP, "cannot hide %s", path);
}

/* NULL and errno when there can be none. */
static const char *memory_store(Filesystem *filesystem)
{
    g_autofree char *path = g_build_filename(filesystem->scratch, "memory", NULL);
    if (filesystem->memory == NULL && mkdir(path, 0700) == 0 &&
        mount("lanes", path, "tmpfs", MS_NOSUID | MS_NODEV, "mode=700") == 0) {
        filesystem->memory_fd = open(path, O_PATH | O_CLOEXEC);
        filesystem->memory = g_steal_pointer(&path);
    }
    return filesystem->memory;
}

/* On disk, like the real folder, since tests write large files. */
static const char *usual_store(Filesystem *filesystem, size_t index)
{
    bool is_shared_memory = strcmp(mount_at(filesystem, index)->path, "/dev/shm") == 0;
    return is_shared_memory && memory_store(filesystem) != NULL ? filesystem->memory
                                                                : filesystem->scratch;
}

static bool mount_overlay(Filesystem *filesystem, size_t index, const char *store)
{
    const GArray *mounts = filesystem->spec->mounts;
    if (store == NULL || !overlay_mount(store, mounts, index, filesystem->sources->pdata[index]))
        return false;
    filesystem->uppers->pdata[index] = overlay_upper(store, mounts, index);
    return true;
}

/* The kernel refuses an overlay on a folder that has a mount below it. */
static bool mount_plain_folder(Filesystem *filesystem, size_t index, GError **error)
{
    const GArray *mounts = filesystem->spec->mounts;
    const char *store = usual_store(filesystem, index), *path = mount_at(filesystem, index)->path;
    const char *real = filesystem->sources->pdata[index];
    if (!overlay_make_upper(store, mounts, index, real))
        return fail_errno(error, EXIT_SETUP, "cannot make a private %s", path);
    filesystem->uppers->pdata[index] = overlay_upper(store, mounts, index);
    if (!bind_mount(filesystem->uppers->pdata[index], path, error))
        return false;
    entries_bind(real, path, mounts);
    return true;
}

static bool mount_copy(Filesystem *filesystem, size_t index, GString *missing_isolation,
                       GError **error)
{
    const Mount *copy = mount_at(filesystem, index);
    const char *store = usual_store(filesystem, index);
    make_mount_point(copy->path, true);
    /* Not every filesystem can hold an upper folder; a container's own overlay cannot. */
    if (mount_overlay(filesystem, index, store) ||
        (store != filesystem->memory && mount_overlay(filesystem, index, memory_store(filesystem))))
        return true;
    if (copy->kind == MOUNT_TEMP)
        return mount_plain_folder(filesystem, index, error);
    g_string_append_printf(missing_isolation, "all lanes write to %s, as overlayfs failed: %s\n",
                           copy->path, g_strerror(errno));
    return true;
}

static bool mount_one(Filesystem *filesystem, size_t index, GString *missing_isolation,
                      GError **error)
{
    const Mount *wanted = mount_at(filesystem, index);
    const char *source = filesystem->sources->pdata[index];
    if (source == NULL || wanted->kind == MOUNT_ABSENT)
        return true;
    if (mount_is_copy(wanted))
        return mount_copy(filesystem, index, missing_isolation, error);
    if (wanted->kind == MOUNT_HIDDEN)
        return hide(source, wanted->path, error);
    /* What lies in a temporary folder may go at any moment. */
    return bind_mount(source, wanted->path, wanted->kind == MOUNT_SHARED ? error : NULL) ||
           wanted->kind == MOUNT_VISIBLE;
}

/* Shows the copy of TMPDIR at the path of its upper folder too. What a test writes under that name
 * is thus at the same path for a server on the machine. */
static bool name_temp_folder(Filesystem *filesystem, GError **error)
{
    g_autofree char *pinned = g_build_filename(filesystem->scratch, TEMP_UPPER_NAME, NULL);
    g_autofree char *path = g_build_filename(filesystem->spec->scratch, TEMP_UPPER_NAME, NULL);
    if (!spec_copies_temp(filesystem->spec) || access(pinned, F_OK) < 0 ||
        strlen(path) > MAX_TEMP_PATH)
        return true;
    filesystem->temp_upper = g_steal_pointer(&path);
    return bind_mount(machine_temp_folder(), filesystem->temp_upper, error);
}

static bool mount_part(Filesystem *filesystem, bool of_scratch, GString *missing_isolation,
                       GError **error)
{
    g_autofree char *all_lanes = g_path_get_dirname(filesystem->spec->scratch);
    for (size_t i = 0; i < filesystem->sources->len; i++) {
        const char *inside = path_inside(mount_at(filesystem, i)->path, all_lanes);
        if ((inside != NULL && inside[0] != '\0') == of_scratch &&
            !mount_one(filesystem, i, missing_isolation, error))
            return false;
    }
    return true;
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
    *filesystem = (Filesystem){spec,
                               pin(spec->scratch),
                               pin(spec->kept_folder),
                               .memory_fd = -1,
                               .sources = g_ptr_array_new(),
                               .uppers = g_ptr_array_new()};
    if (filesystem->scratch == NULL || filesystem->kept == NULL)
        return fail_errno_null(error, EXIT_SETUP, "cannot open the lane's folders");
    for (size_t i = 0; i < spec->mounts->len; i++) {
        g_ptr_array_add(filesystem->sources, pin(mount_at(filesystem, i)->path));
        g_ptr_array_add(filesystem->uppers, NULL);
    }
    /* The runner's own files come last, so that a test which empties its TMPDIR spares them. */
    bool mounted = mount_part(filesystem, false, missing_isolation, error) &&
                   name_temp_folder(filesystem, error) &&
                   mount_part(filesystem, true, missing_isolation, error);
    return mounted ? filesystem : NULL;
}

const char *filesystem_temp_folder(const Filesystem *filesystem)
{
    return filesystem->temp_upper != NULL ? filesystem->temp_upper : machine_temp_folder();
}

int filesystem_memory_store(const Filesystem *filesystem)
{
    return filesystem->memory_fd;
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
        const Mount *copy = mount_at(filesystem, i);
        const char *upper = filesystem->uppers->pdata[i];
        g_autofree char *target = g_build_filename(filesystem->kept, copy->name, NULL);
        if (copy->kind == MOUNT_OUTPUT && upper != NULL &&
            !keep_tree(upper, filesystem->sources->pdata[i], target, error))
            return false;
    }
    return true;
}
