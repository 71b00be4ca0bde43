#include "run/warm_folder.h"

#include "base/files.h"
#include "report/deleted_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* On one results folder. */
#define MAX_WATCHERS 16

struct WarmFolder {
    char *path;
    int lock;
    GPtrArray *old_paths; /* of the slots */
};

static void empty(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        tree_remove(path);
    }
}

WarmFolder *warm_folder_new(const char *results)
{
    for (int number = 1; number <= MAX_WATCHERS; number++) {
        g_autofree char *path = g_strdup_printf("%s/.next-%d", results, number);
        folder_make(path, NULL);
        autofd int lock = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) != 0)
            continue;
        empty(path);
        return NEW(WarmFolder, g_steal_pointer(&path), g_steal_fd(&lock),
                   g_ptr_array_new_with_free_func(g_free));
    }
    return NULL;
}

void warm_folder_free(WarmFolder *folder)
{
    /* After the results have been deleted, the name may be another watcher's. */
    if (file_is_at(folder->lock, folder->path))
        tree_remove(folder->path);
    fd_close(&folder->lock);
    g_ptr_array_unref(folder->old_paths);
    g_free(folder->path);
    g_free(folder);
}

const char *warm_folder_path(const WarmFolder *folder)
{
    return folder->path;
}

static bool move_in(WarmFolder *folder, Slot *slot)
{
    if (slot == NULL || slot->folder == NULL)
        return true;
    char *old = slot->folder;
    g_autofree char *name = g_path_get_basename(old);
    char *moved = report_folder_move_in(slot->recorder->results, old, name);
    if (moved == NULL)
        return false;
    g_ptr_array_add(folder->old_paths, old);
    slot->folder = moved;
    return symlink(moved, old) == 0;
}

bool warm_folder_move_in(WarmFolder *folder, const SlotPool *pool)
{
    bool is_moved = file_is_at(folder->lock, folder->path) && move_in(folder, pool->preparing);
    for (EACH(Slot, slot, pool->slots))
        is_moved = is_moved && move_in(folder, slot);
    return is_moved;
}
