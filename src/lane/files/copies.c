#include "lane/files/copies.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/files/output_mirror.h"
#include "lane/files/overlay.h"

#include <unistd.h>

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
                        .mirrors = table_by_text((GDestroyNotify)output_mirror_free)};
}

void copies_clear(LaneCopies *copies)
{
    if (copies->mounts == NULL)
        return;
    g_clear_pointer(&copies->mounts, g_array_unref);
    g_hash_table_unref(copies->left_out);
    g_hash_table_unref(copies->mirrors);
    fd_close(&copies->memory_fd);
}

void copies_set_ready(LaneCopies *copies, int memory_fd)
{
    copies->memory_fd = memory_fd;
    copies->ready_at = g_get_real_time();
}

const char *copies_mirrored(const LaneCopies *copies, const char *folder)
{
    const OutputMirror *mirror = g_hash_table_lookup(copies->mirrors, folder);
    return mirror != NULL ? output_mirror_folder(mirror) : NULL;
}

bool copies_add_mirror(LaneCopies *copies, const char *folder)
{
    g_autofree char *root =
        g_strdup_printf("%s/o%u", copies->scratch, g_hash_table_size(copies->mirrors));
    tree_remove(root);
    OutputMirror *mirror = output_mirror_make(folder, root);
    return mirror != NULL && g_hash_table_insert(copies->mirrors, g_strdup(folder), mirror);
}

const char *copies_real_path(const LaneCopies *copies, const char *path)
{
    TABLE_FOREACH_VALUE(copies->mirrors, mirror)
        if (output_mirror_real_path(mirror, path) != NULL)
            return output_mirror_real_path(mirror, path);
    return path;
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

/* A link into a mirror would dangle once the lane has gone. */
static void point_at_real_path(const LaneCopies *copies, const char *link)
{
    g_autofree char *target = g_file_read_link(link, NULL);
    const char *real = target != NULL ? copies_real_path(copies, target) : NULL;
    if (real != target && unlink(link) == 0)
        (void)!symlink(real, link);
}

static bool offer(const Change *change, void *data)
{
    const Offer *offered = data;
    const LaneCopies *copies = offered->copies;
    if (S_ISLNK(change->status.st_mode))
        point_at_real_path(copies, change->source);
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
    bool has_links = copies->has_plain_temp && copy->kind == MOUNT_TEMP;
    changes_visit(&(Upper){copy, upper, copies->opened_at, copies->ready_at, shows_real,
                           .has_links = has_links},
                  offer, (Offer *)offered);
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
    TABLE_FOREACH_VALUE(copies->mirrors, mirror)
        output_mirror_visit(mirror, offer, &offered);
}
