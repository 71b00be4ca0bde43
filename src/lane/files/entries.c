#include "lane/files/entries.h"

#include "base/files.h"
#include "base/write_mark.h"
#include "lane/files/overlay.h"

#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_ENTRIES = 1000,
    MAX_COPIED_BYTES = 4 << 20,  /* in all */
    LEAST_COST_BYTES = 16 << 10, /* of a copied entry, which bounds their number */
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

/* Takes its size from *room. */
static bool copy_small_tree(const char *source, const char *target, off_t *room)
{
    struct stat status;
    if (lstat(source, &status) < 0 || MAX(status.st_size, LEAST_COST_BYTES) > *room)
        return false;
    *room -= MAX(status.st_size, LEAST_COST_BYTES);
    if (!S_ISDIR(status.st_mode))
        return S_ISREG(status.st_mode) && copy_entry(source, target);
    g_autoptr(GPtrArray) names = names_in(source);
    bool is_whole = mkdir(target, (status.st_mode & ACCESSPERMS) | S_IRWXU) == 0;
    for (size_t i = 0; is_whole && i < names->len; i++) {
        g_autofree char *from = g_build_filename(source, names->pdata[i], NULL);
        g_autofree char *to = g_build_filename(target, names->pdata[i], NULL);
        is_whole = copy_small_tree(from, to, room);
    }
    overlay_mark_as_prepared(target);
    if (!is_whole)
        tree_remove(target);
    return is_whole;
}

void entries_link(const char *real, const char *folder, bool copies_small)
{
    g_autoptr(GPtrArray) names = names_in(real);
    off_t room = MAX_COPIED_BYTES;
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *source = g_build_filename(real, names->pdata[i], NULL);
        g_autofree char *target = g_build_filename(folder, names->pdata[i], NULL);
        bool is_copied =
            copies_small && (write_mark_holds(source) || !g_file_test(source, G_FILE_TEST_IS_DIR));
        if (is_copied && copy_small_tree(source, target, &room))
            continue;
        if (path_inside(folder, source) == NULL && symlink(source, target) == 0)
            overlay_mark_as_prepared(target);
    }
}
