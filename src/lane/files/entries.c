#include "lane/files/entries.h"

#include "base/files.h"
#include "lane/files/overlay.h"

#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_ENTRIES = 1000,
    MAX_COPIED_BYTES = 4 << 20, /* in all */
};

/* Each .NET process has these, and one that is killed leaves them. */
static bool is_of_runtime(const char *name)
{
    return g_str_has_prefix(name, "dotnet-diagnostic-") ||
           g_str_has_prefix(name, "clr-debug-pipe-");
}

static GPtrArray *names_in(const char *real)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(real, 0, NULL);
    for (const char *name;
         listing != NULL && names->len < MAX_ENTRIES && (name = g_dir_read_name(listing)) != NULL;)
        if (!is_of_runtime(name))
            g_ptr_array_add(names, g_strdup(name));
    return names;
}

static void bind_entry(const char *source, const char *target, bool is_folder)
{
    if ((is_folder ? mkdir(target, 0755) : mknod(target, S_IFREG | 0600, 0)) < 0)
        return;
    overlay_mark_as_prepared(target);
    if (mount(source, target, NULL, MS_BIND | MS_REC, NULL) < 0)
        tree_remove(target);
}

static bool copy_entry(const char *source, const char *target)
{
    if (tree_copy(source, target) && overlay_mark_as_copied(target))
        return true;
    unlink(target);
    return false;
}

void entries_bind(const char *real, const char *folder, const GArray *mounts)
{
    g_autoptr(GPtrArray) names = names_in(real);
    off_t room = MAX_COPIED_BYTES;
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *source = g_build_filename(real, names->pdata[i], NULL);
        g_autofree char *target = g_build_filename(folder, names->pdata[i], NULL);
        const Mount *own = mounts_find(mounts, target);
        struct stat status;
        /* A socket of the machine is reached without its file, which would block the name. */
        if (strcmp(own->path, target) == 0 || lstat(source, &status) < 0 ||
            S_ISSOCK(status.st_mode))
            continue;
        bool is_small = S_ISREG(status.st_mode) && status.st_size <= room;
        if (S_ISLNK(status.st_mode) && tree_copy(source, target))
            overlay_mark_as_prepared(target);
        else if (is_small && copy_entry(source, target))
            room -= status.st_size;
        else
            bind_entry(source, target, S_ISDIR(status.st_mode));
    }
}

void entries_link(const char *real, const char *folder)
{
    g_autoptr(GPtrArray) names = names_in(real);
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *source = g_build_filename(real, names->pdata[i], NULL);
        g_autofree char *target = g_build_filename(folder, names->pdata[i], NULL);
        if (path_inside(folder, source) == NULL && symlink(source, target) == 0)
            overlay_mark_as_prepared(target);
    }
}
