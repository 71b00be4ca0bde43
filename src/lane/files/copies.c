#include "lane/files/copies.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/files/folder_copy.h"
#include "lane/files/overlay.h"

/* The times of a real copy's making. */
typedef struct {
    int64_t opened_at, ready_at;
} FolderCopy;

LaneCopies copies_begin(const LaneSpec *spec, const char *scratch, const char *exchange)
{
    LaneSpec own = *spec;
    own.scratch = scratch;
    return (LaneCopies){mounts_of_lane(&own, exchange),
                        scratch,
                        .memory_fd = -1,
                        .has_plain_temp = !spec_copies_temp(spec),
                        .links_temp_files = spec->links_temp_files,
                        .opened_at = g_get_real_time(),
                        .left_out = table_by_text(NULL),
                        .folder_copies = table_by_text(g_free)};
}

void copies_clear(LaneCopies *copies)
{
    if (copies->mounts == NULL)
        return;
    g_clear_pointer(&copies->mounts, g_array_unref);
    g_hash_table_unref(copies->left_out);
    g_hash_table_unref(copies->folder_copies);
    fd_close(&copies->memory_fd);
}

void copies_set_ready(LaneCopies *copies, int memory_fd)
{
    copies->memory_fd = memory_fd;
    copies->ready_at = g_get_real_time();
}

char *copies_path_for(const LaneCopies *copies, const char *folder)
{
    g_autofree char *suffix = folder_copy_suffix(copies->scratch);
    return g_strconcat(folder, suffix, NULL);
}

bool copies_have_folder(const LaneCopies *copies, const char *folder)
{
    return g_hash_table_contains(copies->folder_copies, folder);
}

bool copies_add_folder(LaneCopies *copies, const char *folder)
{
    g_autofree char *path = copies_path_for(copies, folder);
    int64_t opened_at = g_get_real_time();
    tree_remove(path);
    return tree_copy(folder, path) &&
           g_hash_table_insert(copies->folder_copies, g_strdup(folder),
                               NEW(FolderCopy, opened_at, g_get_real_time()));
}

char *copies_real_path(const LaneCopies *copies, const char *path)
{
    if (g_hash_table_size(copies->folder_copies) == 0)
        return g_strdup(path);
    g_autofree char *suffix = folder_copy_suffix(copies->scratch);
    const char *at = folder_copy_find(path, suffix);
    return at == NULL ? g_strdup(path)
                      : g_strdup_printf("%.*s%s", (int)(at - path), path, at + strlen(suffix));
}

void copies_leave_out(LaneCopies *copies, const char *path)
{
    g_hash_table_add(copies->left_out, overlay_real_path(copies->scratch, path));
}

typedef struct {
    const LaneCopies *copies;
    ChangeTaker take;
    void *data;
} Offer;

static bool offer(const Change *change, void *data)
{
    const Offer *offered = data;
    const LaneCopies *copies = offered->copies;
    const Mount *above = mounts_find(copies->mounts, change->path);
    /* Beside a [private] path, a service's file would have been the real one. */
    bool is_left_out = change->copy->kind != MOUNT_PRIVATE && !change->holds_taken &&
                       g_hash_table_contains(copies->left_out, change->path);
    return !is_left_out && (above == NULL || above->kind != MOUNT_ABSENT) &&
           offered->take(change, offered->data);
}

static void visit(const Offer *offered, const Mount *copy, const char *upper, bool shows_real)
{
    const LaneCopies *copies = offered->copies;
    changes_visit(&(Upper){copy, upper, copies->opened_at, copies->ready_at, shows_real}, offer,
                  (Offer *)offered);
}

static void visit_store(const Offer *offered, const char *store)
{
    const GArray *mounts = offered->copies->mounts;
    for (size_t i = 0; i < mounts->len; i++) {
        g_autofree char *upper = overlay_upper(store, mounts, i);
        if (mount_is_copy(&g_array_index(mounts, Mount, i)))
            visit(offered, &g_array_index(mounts, Mount, i), upper, true);
    }
}

void copies_visit(const LaneCopies *copies, ChangeTaker take, void *data)
{
    Offer offered = {copies, take, data};
    g_autofree char *memory = g_strdup_printf("/proc/self/fd/%d", copies->memory_fd);
    g_autofree char *temp = g_build_filename(copies->scratch, TEMP_UPPER_NAME, NULL);
    visit_store(&offered, copies->scratch);
    if (copies->memory_fd >= 0)
        visit_store(&offered, memory);
    if (copies->has_plain_temp)
        visit(&offered, &(Mount){MOUNT_TEMP, (char *)machine_temp_folder()}, temp,
              copies->links_temp_files);
    TABLE_FOREACH(copies->folder_copies, folder, value) {
        const FolderCopy *times = value;
        g_autofree char *path = copies_path_for(copies, folder);
        changes_visit(&(Upper){&(Mount){MOUNT_OUTPUT, folder}, path, times->opened_at,
                               times->ready_at, .shows_real = true, .is_whole = true},
                      offer, &offered);
    }
}
