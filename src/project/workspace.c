#include "project/workspace.h"

#include "base/files.h"
#include "project/paths.h"

#include <unistd.h>

char *workspace_root(void)
{
    g_autofree char *here = path_resolve(".");
    /* A folder in the main work tree, and a file in a linked one. */
    g_autofree char *git = path_find_above(here, ".git");
    return git != NULL ? g_path_get_dirname(git) : g_steal_pointer(&here);
}

char *workspace_state_folder(const char *root, GError **error)
{
    g_autofree char *folder = g_build_filename(root, ".lanes", NULL);
    if (!folder_make(folder, error))
        return NULL;
    g_autofree char *ignore = g_build_filename(folder, ".gitignore", NULL);
    if (access(folder, W_OK) != 0 ||
        (access(ignore, F_OK) != 0 && !g_file_set_contents(ignore, "*\n", -1, NULL))) {
        fail_errno(error, EXIT_SETUP, "cannot write in %s", folder);
        return NULL;
    }
    return g_steal_pointer(&folder);
}
