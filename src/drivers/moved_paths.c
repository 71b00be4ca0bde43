#include "drivers/moved_paths.h"

#include "base/files.h"

static char *moved(const Suite *suite, const char *folder, const char *path)
{
    const char *inside = path != NULL ? path_inside(path, suite->folder) : NULL;
    return inside != NULL ? g_build_filename(folder, inside, NULL) : g_strdup(path);
}

Suite *suite_paths_moved(const Suite *suite, const char *folder)
{
    Suite *placed = suite_new(suite->name, suite->protocol);
    placed->folder = g_strdup(folder);
    placed->path = moved(suite, folder, suite->path);
    placed->testhost = moved(suite, folder, suite->testhost);
    placed->working_folder = moved(suite, folder, suite->working_folder);
    placed->adapters = g_strdupv(suite->adapters);
    for (char **adapter = placed->adapters; adapter != NULL && *adapter != NULL; adapter++) {
        g_autofree char *original = *adapter;
        *adapter = moved(suite, folder, original);
    }
    return placed;
}
