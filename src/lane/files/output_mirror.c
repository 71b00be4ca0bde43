#include "lane/files/output_mirror.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/files/entries.h"

#include <ftw.h>
#include <string.h>
#include <sys/statvfs.h>

enum {
    MAX_BYTES = 512 << 20,
    MAX_OPEN_FOLDERS = 16,
};

struct OutputMirror {
    char *folder, *root, *copy;
    GHashTable *inodes; /* as in Upper */
    int64_t opened_at, ready_at;
};

/* For nftw, whose callbacks take no data. */
static int64_t room;
static const OutputMirror *walked;

static int take_room(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return type == FTW_DNR || type == FTW_NS || (room -= status->st_size) < 0;
}

bool output_mirror_is_possible(const char *folder, int lanes)
{
    struct statvfs temp;
    if (statvfs(machine_temp_folder(), &temp) < 0 || (temp.f_flag & ST_NOEXEC) != 0)
        return false;
    /* Half of the free space is left to the tests. */
    room = (int64_t)MIN(MAX_BYTES, temp.f_bavail * temp.f_frsize / 2 / lanes);
    return nftw(folder, take_room, MAX_OPEN_FOLDERS, FTW_PHYS) == 0;
}

static int note_inode(const char *path, const struct stat *status, int type, struct FTW *place)
{
    g_hash_table_insert(walked->inodes, g_strdup(output_mirror_real_path(walked, path)),
                        GSIZE_TO_POINTER(status->st_ino));
    return 0;
}

/* The folders above a path, the nearest first. */
static GPtrArray *folders_above(const char *path)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    for (; strcmp(path, "/") != 0; path = folders->pdata[folders->len - 1])
        g_ptr_array_add(folders, g_path_get_dirname(path));
    return folders;
}

OutputMirror *output_mirror_make(const char *folder, const char *root)
{
    OutputMirror *mirror =
        NEW(OutputMirror, g_strdup(folder), g_strdup(root), g_strconcat(root, folder, NULL),
            table_by_text(NULL), g_get_real_time());
    g_autofree char *parent = g_path_get_dirname(mirror->copy);
    walked = mirror;
    if (!folder_make(parent, NULL) || !tree_copy(folder, mirror->copy) ||
        nftw(mirror->copy, note_inode, MAX_OPEN_FOLDERS, FTW_PHYS) != 0) {
        output_mirror_free(mirror);
        return NULL;
    }
    g_autoptr(GPtrArray) above = folders_above(folder);
    for (EACH(const char, real, above)) {
        g_autofree char *own = g_strconcat(root, real, NULL);
        entries_link(real, own, false);
    }
    mirror->ready_at = g_get_real_time();
    return mirror;
}

void output_mirror_free(OutputMirror *mirror)
{
    g_free(mirror->folder);
    g_free(mirror->root);
    g_free(mirror->copy);
    g_hash_table_unref(mirror->inodes);
    g_free(mirror);
}

const char *output_mirror_folder(const OutputMirror *mirror)
{
    return mirror->copy;
}

const char *output_mirror_real_path(const OutputMirror *mirror, const char *path)
{
    const char *inside = path_inside(path, mirror->root);
    return inside != NULL && *inside != '\0' ? inside - 1 : NULL;
}

void output_mirror_visit(const OutputMirror *mirror, ChangeTaker take, void *data)
{
    changes_visit(&(Upper){&(Mount){MOUNT_OUTPUT, mirror->folder}, mirror->copy, mirror->opened_at,
                           mirror->ready_at, true, mirror->inodes},
                  take, data);
    /* Each goes before the one above it is read, so that it is not taken for a test's. */
    tree_remove(mirror->copy);
    g_autoptr(GPtrArray) above = folders_above(mirror->folder);
    for (EACH(char, real, above)) {
        g_autofree char *own = g_strconcat(mirror->root, real, NULL);
        changes_visit(&(Upper){&(Mount){MOUNT_TEMP, real}, own, mirror->opened_at, mirror->ready_at,
                               true, .has_links = true},
                      take, data);
        tree_remove(own);
    }
}
