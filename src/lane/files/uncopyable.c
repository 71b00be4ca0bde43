#include "lane/files/uncopyable.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "lane/proc_file.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    /* These keep the start of a run and of each lane quick, whatever the folders hold. */
    MAX_EXAMINED = 100000,
    MAX_WRITABLE = 1000,
    MAX_READ_ONLY = 100,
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

typedef struct {
    char *path;
    bool is_writable;
    int64_t changed_at;
} ForeignEntry;

/* Tests may write in it, or in something that lies deeper. */
static bool read_foreign_entry(ForeignEntry *entry)
{
    struct stat status;
    if (lstat(entry->path, &status) < 0 ||
        (status.st_uid == geteuid() && status.st_gid == getegid()))
        return false;
    entry->is_writable = access(entry->path, W_OK) == 0;
    entry->changed_at = timespec_usec(status.st_ctim);
    return S_ISDIR(status.st_mode) ? access(entry->path, X_OK) == 0
                                   : S_ISREG(status.st_mode) && entry->is_writable;
}

static int newest_first(const void *left, const void *right)
{
    const ForeignEntry *a = left, *b = right;
    return (a->changed_at < b->changed_at) - (a->changed_at > b->changed_at);
}

static void add_foreign(GPtrArray *paths, const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) entries = array_new(sizeof(ForeignEntry), NULL);
    size_t examined = 0;
    for (const char *name; listing != NULL && examined++ < MAX_EXAMINED &&
                           (name = g_dir_read_name(listing)) != NULL;) {
        ForeignEntry entry = {.path = g_build_filename(folder, name, NULL)};
        if (read_foreign_entry(&entry))
            g_array_append_val(entries, entry);
        else
            g_free(entry.path);
    }
    g_array_sort(entries, newest_first);
    size_t writable = 0, read_only = 0;
    for (EACH_AT(const ForeignEntry, entry, entries))
        if (entry->is_writable ? writable++ < MAX_WRITABLE : read_only++ < MAX_READ_ONLY)
            g_ptr_array_add(paths, entry->path);
        else
            g_free(entry->path);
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
