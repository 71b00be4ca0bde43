#include "project/workspace.h"

#include "base/collections.h"
#include "base/files.h"
#include "project/paths.h"

#include <string.h>
#include <unistd.h>

char *workspace_root(void)
{
    g_autofree char *here = path_resolve(".");
    /* A folder in the main work tree, and a file in a linked one. */
    g_autofree char *git = path_find_above(here, ".git");
    return git != NULL ? g_path_get_dirname(git) : g_steal_pointer(&here);
}

/* The path that a one-line file in `folder` holds after `prefix`, or else `otherwise`. */
static char *follow(const char *folder, const char *file, const char *prefix, const char *otherwise)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_autofree char *line = NULL;
    if (!g_file_get_contents(path, &line, NULL, NULL) || !g_str_has_prefix(line, prefix))
        return g_strdup(otherwise);
    return g_canonicalize_filename(g_strstrip(line + strlen(prefix)), folder);
}

char *workspace_repository(const char *root)
{
    g_autofree char *dot_git = g_build_filename(root, ".git", NULL);
    g_autofree char *own = follow(root, ".git", "gitdir:", dot_git);
    g_autofree char *common = follow(own, "commondir", "", own);
    return g_strdup(g_file_test(common, G_FILE_TEST_IS_DIR) ? common : root);
}

char *workspace_state_folder(const char *root, GError **error)
{
    g_autofree char *folder = g_build_filename(root, WORKSPACE_STATE, NULL);
    if (!folder_make(folder, error))
        return NULL;
    g_autofree char *ignore = g_build_filename(folder, ".gitignore", NULL);
    if (access(folder, W_OK) != 0 ||
        (access(ignore, F_OK) != 0 && !g_file_set_contents(ignore, "*\n", -1, NULL)))
        return fail_errno_null(error, EXIT_SETUP, "cannot write in %s", folder);
    return g_steal_pointer(&folder);
}

char **workspace_other_state_folders(const char *root)
{
    g_autofree char *common = workspace_repository(root),
                    *linked = g_build_filename(common, "worktrees", NULL);
    g_auto(GStrv) names = folder_names(linked);
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    for (int i = -1; names[0] != NULL && (i < 0 || names[i] != NULL); i++) {
        g_autofree char *entry = i >= 0 ? g_build_filename(linked, names[i], NULL) : NULL;
        g_autofree char *dot_git = i >= 0 ? follow(entry, "gitdir", "", "") : g_strdup(common);
        g_autofree char *tree = g_path_get_dirname(dot_git);
        if (g_str_has_suffix(dot_git, "/.git") && !g_str_equal(tree, root))
            strv_add_printf(folders, "%s/" WORKSPACE_STATE, tree);
    }
    return g_strv_builder_end(folders);
}
