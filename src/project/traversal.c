#include "project/traversal.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "project/msbuild.h"
#include "project/paths.h"

static bool check_properties(const json_t *holder, const char *path, GError **error)
{
    for (const char *const *name =
             WORDS("TraversalGlobalProperties", "AdditionalProperties", "Properties",
                   "SetConfiguration", "SetPlatform", "SetTargetFramework");
         *name != NULL; name++) {
        g_autofree char *shown = path_for_display(path);
        if (!text_is_blank(json_get_string(holder, *name)))
            return fail(error, EXIT_USAGE,
                        "%s gives its projects %s, which lanes cannot pass on. Remove that, and "
                        "pass the properties with -p:",
                        shown, *name);
    }
    return true;
}

static bool expand(const ProjectRequest *request, const Dotnet *dotnet, const char *path,
                   GPtrArray *projects, GHashTable *seen, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_ptr_array_add(files, (char *)path);
    g_autoptr(json_t) answer = msbuild_resolve(request, dotnet, files, error);
    if (answer == NULL || !check_properties(json_object_get(answer, "Properties"), path, error))
        return false;
    ProjectRequest built = *request;
    built.no_build = true;
    for (EACH_ITEM(item, json_object_get(json_object_get(answer, "Items"), "ProjectReference"))) {
        const char *other = json_get_string(item, "FullPath");
        if (other == NULL || text_is_word(json_get_string(item, "Test"), "false") ||
            !g_hash_table_add(seen, g_strdup(other)))
            continue;
        if (!check_properties(item, path, error))
            return false;
        if (!path_has_suffix(other, TRAVERSAL_SUFFIX))
            g_ptr_array_add(projects, g_strdup(other));
        else if (!expand(&built, dotnet, other, projects, seen, error))
            return false;
    }
    return true;
}

bool traversal_expand(const ProjectRequest *request, const Dotnet *dotnet, const char *path,
                      GPtrArray *projects, GError **error)
{
    g_autoptr(GHashTable) seen = table_by_text(NULL);
    g_autofree char *shown = path_for_display(path);
    size_t before = projects->len;
    return expand(request, dotnet, path, projects, seen, error) &&
           (projects->len > before ||
            fail(error, EXIT_NO_TESTS, "%s has no ProjectReference to test", shown));
}
