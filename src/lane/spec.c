#include "lane/spec.h"

#include "base/collections.h"
#include "base/files.h"

#include <string.h>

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

/* "/tmp/a" for "/tmp/a/b/c"; NULL for a path that stays visible anyway. */
static char *hidden_ancestor(const char *path)
{
    const char *rest = path_inside(path, "/tmp");
    if (rest == NULL)
        rest = path_inside(path, "/dev/shm");
    if (rest == NULL || rest[0] == '\0')
        return NULL;
    return g_strndup(path, rest + strcspn(rest, "/") - path);
}

void mounts_add(GArray *mounts, MountKind kind, const char *path, const char *name)
{
    g_autofree char *place = kind == MOUNT_VISIBLE ? hidden_ancestor(path) : g_strdup(path);
    if (place == NULL)
        return;
    for (size_t i = mounts->len; i-- > 0;) {
        const Mount *other = &g_array_index(mounts, Mount, i);
        if (other->kind == kind && path_inside(place, other->path) != NULL)
            return;
        if (other->kind == kind && path_inside(other->path, place) != NULL)
            g_array_remove_index(mounts, i);
    }
    Mount mount = {kind, g_steal_pointer(&place), g_strdup(name != NULL ? name : "")};
    g_array_append_val(mounts, mount);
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
            g_autofree char *hidden = hidden_ancestor(path);
            if (hidden != NULL && g_file_test(hidden, G_FILE_TEST_EXISTS))
                mounts_add(mounts, MOUNT_VISIBLE, path, NULL);
        }
    }
}
