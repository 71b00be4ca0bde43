#include "cli/config_file.h"

#include "base/files.h"
#include "project/workspace.h"

#include <string.h>

char *config_find_nearest(void)
{
    g_autofree char *root = workspace_root();
    g_autofree char *folder = path_resolve(".");
    while (true) {
        g_autofree char *path = g_build_filename(folder, "lanes.ini", NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
        const char *below_root = path_inside(folder, root);
        if (below_root == NULL || below_root[0] == '\0')
            return NULL;
        *strrchr(folder, '/') = '\0';
    }
}

Config *config_load(const char *path, GError **error)
{
    g_autoptr(Config) config = config_new();
    g_autofree char *file =
        path != NULL ? g_canonicalize_filename(path, NULL) : config_find_nearest();
    if (file == NULL)
        return g_steal_pointer(&config);
    g_autofree char *bytes = NULL;
    size_t length;
    g_autoptr(GError) problem = NULL;
    if (!g_file_get_contents(file, &bytes, &length, &problem))
        return fail_null(error, EXIT_USAGE, "cannot read the config: %s", problem->message);
    g_autofree char *folder = g_path_get_dirname(file), *shown = path_for_display(file);
    bool is_read = config_read(config, bytes, length, folder, error);
    g_prefix_error(error, "%s: ", shown);
    return is_read ? g_steal_pointer(&config) : NULL;
}
