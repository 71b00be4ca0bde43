#include "lane/files/uncopyable.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "lane/proc_file.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    /* These keep the start of a run and of each lane quick, whatever the folders hold. */
    MAX_EXAMINED = 5000,
    MAX_FOREIGN = 100,
};

static GPtrArray *mount_points(void)
{
    GPtrArray *points = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *table = proc_file_read("/proc/self/mounts");
    g_auto(GStrv) lines = g_strsplit(table != NULL ? table : "", "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", 3);
        if (g_strv_length(fields) == 3)
            g_ptr_array_add(points, g_strcompress(fields[1]));
    }
    return points;
}

bool folder_has_mount_below(const char *folder)
{
    g_autoptr(GPtrArray) points = mount_points();
    for (EACH(const char, point, points))
        if (!text_is_empty(path_inside(point, folder)))
            return true;
    return false;
}

static bool is_foreign_and_usable(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0 || (status.st_uid == geteuid() && status.st_gid == getegid()))
        return false;
    return S_ISDIR(status.st_mode) ? access(path, X_OK) == 0
                                   : S_ISREG(status.st_mode) && access(path, W_OK) == 0;
}

static void add_foreign(GPtrArray *paths, const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    size_t examined = 0, most = paths->len + MAX_FOREIGN;
    for (const char *name; listing != NULL && examined++ < MAX_EXAMINED && paths->len < most &&
                           (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (is_foreign_and_usable(path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
}

void uncopyable_keep_visible(GArray *mounts)
{
    g_autoptr(GPtrArray) paths = mount_points();
    for (EACH_AT(const Mount, mount, mounts))
        if (mount->kind == MOUNT_TEMP && geteuid() != 0)
            add_foreign(paths, mount->path);
    for (EACH(const char, path, paths)) {
        const Mount *above = mounts_find(mounts, path);
        if (above != NULL && above->kind == MOUNT_TEMP)
            mounts_add(mounts, MOUNT_VISIBLE, path, NULL);
    }
}
