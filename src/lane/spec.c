#include "lane/spec.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/write_mark.h"

#include <string.h>
#include <unistd.h>

const char *machine_temp_folder(void)
{
    static char *folder;
    if (folder == NULL)
        folder = path_resolve(g_get_tmp_dir());
    return folder;
}

static void mount_clear(void *data)
{
    Mount *mount = data;
    g_free(mount->path);
    g_free(mount->name);
}

GArray *mounts_new(void)
{
    return array_new(sizeof(Mount), mount_clear);
}

void mounts_append(GArray *mounts, MountKind kind, const char *path, const char *name)
{
    Mount mount = {kind, g_strdup(path), g_strdup(name != NULL ? name : "")};
    g_array_append_val(mounts, mount);
}

GArray *mounts_of_temp_folders(void)
{
    GArray *mounts = mounts_new();
    for (const char *const *name = WORDS("/tmp", "/dev/shm", g_get_tmp_dir()); *name; name++) {
        g_autofree char *path = path_resolve(*name);
        const Mount *other = mounts_find(mounts, path);
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && strcmp(path, "/") != 0 &&
            (other == NULL || strcmp(other->path, path) != 0))
            mounts_append(mounts, MOUNT_TEMP, path, NULL);
    }
    /* Named mutexes and X servers keep their state here, which must be the lane's own. */
    g_autofree char *own = g_strdup_printf("/tmp/.dotnet-uid%u", geteuid());
    for (const char *const *path = WORDS("/tmp/.dotnet", own, "/tmp/.X11-unix", "/tmp/.ICE-unix");
         *path != NULL; path++)
        mounts_append(mounts, MOUNT_ABSENT, *path, NULL);
    return mounts;
}

/* "/tmp/a" for "/tmp/a/b/c"; NULL for a path that is not inside a temporary folder. */
static char *temp_entry_above(const GArray *mounts, const char *path)
{
    const char *rest = NULL;
    for (EACH_AT(const Mount, mount, mounts)) {
        const char *inside = mount->kind == MOUNT_TEMP ? path_inside(path, mount->path) : NULL;
        if (inside != NULL && (rest == NULL || inside > rest))
            rest = inside;
    }
    return rest == NULL || rest[0] == '\0' ? NULL
                                           : g_strndup(path, rest + strcspn(rest, "/") - path);
}

static bool covers(MountKind kind, const char *folder, const char *path)
{
    /* A temporary folder may lie between two visible ones. */
    return kind == MOUNT_VISIBLE ? strcmp(folder, path) == 0 : path_inside(path, folder) != NULL;
}

void mounts_add(GArray *mounts, MountKind kind, const char *path, const char *name)
{
    g_autofree char *place =
        kind == MOUNT_VISIBLE ? temp_entry_above(mounts, path) : g_strdup(path);
    if (place == NULL)
        return;
    for (size_t i = mounts->len; i-- > 0;) {
        const Mount *other = &g_array_index(mounts, Mount, i);
        if (other->kind == kind && covers(kind, other->path, place))
            return;
        if (other->kind == kind && covers(kind, place, other->path))
            g_array_remove_index(mounts, i);
    }
    mounts_append(mounts, kind, place, name);
}

void mounts_add_named_by(GArray *mounts, const char *const *variables)
{
    /* These name scratch space, which is what a lane makes private, or nothing that tests use. */
    static const char *const ignored[] = {"TMPDIR", "TMP", "TEMP", "OLDPWD", NULL};
    for (; *variables != NULL; variables++) {
        g_auto(GStrv) parts = g_strsplit_set(*variables, "=:;,", -1);
        if (parts[0] == NULL || g_strv_contains(ignored, parts[0]))
            continue;
        for (char **part = parts + 1; *part != NULL; part++) {
            if ((*part)[0] != '/')
                continue;
            g_autofree char *path = g_canonicalize_filename(*part + strspn(*part, "/"), "/");
            g_autofree char *entry = temp_entry_above(mounts, path);
            if (entry != NULL && g_file_test(entry, G_FILE_TEST_EXISTS) && !write_mark_holds(entry))
                mounts_add(mounts, MOUNT_VISIBLE, path, NULL);
        }
    }
}

static int outer_first(const void *left, const void *right)
{
    const Mount *a = left, *b = right;
    int longer = (int)strlen(a->path) - (int)strlen(b->path);
    return longer != 0 ? longer : (int)a->kind - (int)b->kind;
}

const Mount *mounts_find(const GArray *mounts, const char *path)
{
    const Mount *found = NULL;
    for (EACH_AT(const Mount, mount, mounts))
        if (path_inside(path, mount->path) != NULL &&
            (found == NULL || outer_first(found, mount) < 0))
            found = mount;
    return found;
}

GArray *mounts_of_lane(const LaneSpec *spec, const char *exchange)
{
    GArray *mounts = mounts_new();
    if (spec->kind != LANE_NAMESPACES)
        return mounts;
    for (EACH_AT(const Mount, mount, spec->mounts)) {
        bool stays_shared =
            !spec_copies_temp(spec) && mount->kind == MOUNT_TEMP &&
            (strcmp(mount->path, "/tmp") == 0 || strcmp(mount->path, machine_temp_folder()) == 0);
        if (!stays_shared)
            mounts_append(mounts, mount->kind, mount->path, mount->name);
    }
    g_autofree char *all_lanes = g_path_get_dirname(spec->scratch);
    if (spec_copies_temp(spec))
        mounts_append(mounts, MOUNT_HIDDEN, all_lanes, NULL);
    mounts_append(mounts, MOUNT_SHARED, spec_copies_temp(spec) ? exchange : spec->scratch, NULL);
    /* No test could delete a folder that holds a mount. */
    const Mount *above = mounts_find(mounts, spec->kept_folder);
    if (above != NULL && above->kind != MOUNT_VISIBLE && above->kind != MOUNT_SHARED)
        mounts_append(mounts, MOUNT_SHARED, spec->kept_folder, NULL);
    g_array_sort(mounts, outer_first);
    return mounts;
}
