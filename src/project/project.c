#include "project/project.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "project/assembly.h"
#include "project/msbuild.h"
#include "project/paths.h"
#include "project/records.h"
#include "project/sdk.h"
#include "project/targets.h"
#include "project/test_targets.h"
#include "project/traversal.h"

#include <string.h>

static bool add_assemblies(GPtrArray *suites, const GPtrArray *paths, const char *framework,
                           const BuildFlags *flags, GError **error)
{
    g_autoptr(GPtrArray) adapters = g_ptr_array_new();
    for (EACH(char, folder, flags->adapter_folders))
        g_ptr_array_add(adapters, folder);
    g_ptr_array_add(adapters, NULL);
    for (EACH(const char, given, paths)) {
        g_autofree char *path = path_resolve(given);
        g_autofree char *folder = g_path_get_dirname(path);
        g_autoptr(Suite) suite = assembly_inspect(
            path, (AssemblyHints){sdk_runner_is_mtp(folder), (char **)adapters->pdata}, error);
        if (suite == NULL)
            return false;
        if (text_is_empty(framework) || suite->target_framework == NULL ||
            g_ascii_strcasecmp(suite->target_framework, framework) == 0)
            g_ptr_array_add(suites, g_steal_pointer(&suite));
    }
    return true;
}

/* The files that dotnet reads once for a whole process. */
static char *process_settings(const char *project)
{
    g_autofree char *folder = g_path_get_dirname(project);
    g_autofree char *sdk = path_find_above(folder, "global.json");
    g_autofree char *switches = path_find_above(folder, "Directory.Build.rsp");
    return g_strconcat(sdk != NULL ? sdk : "", "\n", switches, NULL);
}

/* Arrays of borrowed paths, one for each MSBuild process. Two solutions may hold one project with
 * different properties, so they never build at once. */
static GPtrArray *group_builds(const Targets *targets)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < targets->solutions->len; i++) {
        g_ptr_array_add(groups, g_ptr_array_new());
        g_ptr_array_add(groups->pdata[i], targets->solutions->pdata[i]);
    }
    g_autoptr(GHashTable) by_settings = table_by_text(NULL);
    for (EACH(char, project, targets->projects)) {
        g_autofree char *settings = process_settings(project);
        GPtrArray *group = g_hash_table_lookup(by_settings, settings);
        if (group == NULL) {
            group = g_ptr_array_new();
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_settings, g_steal_pointer(&settings), group);
        }
        g_ptr_array_add(group, project);
    }
    return groups;
}

static bool has_projects(const Targets *targets)
{
    return targets->solutions->len + targets->projects->len + targets->traversals->len > 0;
}

static bool resolve_all(const ProjectRequest *request, const Dotnet *dotnet, const Targets *targets,
                        json_t *records, GError **error)
{
    g_autoptr(GPtrArray) groups = group_builds(targets);
    for (EACH(const GPtrArray, files, groups)) {
        g_autoptr(json_t) more = msbuild_resolve(request, dotnet, files, error);
        if (more == NULL)
            return false;
        json_array_extend(records, more);
    }
    return true;
}

static bool add_projects(GPtrArray *suites, const ProjectRequest *request, const Dotnet *dotnet,
                         const Targets *targets, GError **error)
{
    g_autoptr(GPtrArray) referred = g_ptr_array_new_with_free_func(g_free),
                         none = g_ptr_array_new();
    for (EACH(const char, path, targets->traversals))
        if (!traversal_expand(request, dotnet, path, referred, error))
            return false;
    /* A traversal project need not build all that it tests. */
    g_autoptr(json_t) records = json_array();
    if (!resolve_all(request, dotnet, &(Targets){none, referred}, records, error) ||
        !resolve_all(request, dotnet, targets, records, error))
        return false;
    if (request->test_targets != NULL &&
        !test_targets_begin(request->test_targets, request, dotnet, records, error))
        return false;
    return !has_projects(targets) || records_add_suites(request, records, suites, error);
}

static const char *framework_of(const Suite *suite)
{
    return suite->target_framework != NULL ? suite->target_framework : "";
}

/* Of two for one assembly, the one that knows its project comes first. */
static int compare_suites(const void *left, const void *right)
{
    const Suite *a = *(Suite *const *)left;
    const Suite *b = *(Suite *const *)right;
    int order = strcmp(a->name, b->name);
    if (order == 0)
        order = strverscmp(framework_of(a), framework_of(b));
    if (order == 0)
        order = strcmp(a->path, b->path);
    return order != 0 ? order : (a->project == NULL) - (b->project == NULL);
}

static void remove_duplicates(GPtrArray *sorted)
{
    for (size_t i = sorted->len; i > 1; i--) {
        const Suite *suite = sorted->pdata[i - 1];
        const Suite *before = sorted->pdata[i - 2];
        if (strcmp(suite->path, before->path) == 0)
            g_ptr_array_remove_index(sorted, i - 1);
    }
}

/* How much of `path` is whole folders that `other` has too. */
static size_t shared_length(const char *path, const char *other)
{
    size_t shared = 0;
    for (size_t i = 0; path[i] != '\0' && path[i] == other[i]; i++) {
        if (path[i] == '/')
            shared = i + 1;
    }
    return shared;
}

/* Paths are cut where they part, so that a label is the same wherever the tree is. */
static char *unique_label(const GPtrArray *suites, const Suite *suite)
{
    bool name_repeats = false;
    size_t shared = SIZE_MAX;
    for (EACH(const Suite, other, suites)) {
        if (other == suite || strcmp(other->name, suite->name) != 0)
            continue;
        name_repeats = true;
        if (strcmp(framework_of(other), framework_of(suite)) == 0)
            shared = MIN(shared, shared_length(suite->path, other->path));
    }
    if (!name_repeats)
        return g_strdup(suite->name);
    if (shared == SIZE_MAX)
        return g_strdup_printf("%s (%s)", suite->name, framework_of(suite));
    g_autofree char *folder = g_path_get_dirname(suite->path + shared);
    return g_strdup_printf("%s (%s, %s)", suite->name, framework_of(suite), folder);
}

static bool add_suites(GPtrArray *suites, const ProjectRequest *request, const Dotnet *dotnet,
                       const Targets *targets, GError **error)
{
    if (!add_assemblies(suites, targets->named_assemblies, NULL, &request->flags, error) ||
        !add_assemblies(suites, targets->found_assemblies, request->framework, &request->flags,
                        error) ||
        !add_projects(suites, request, dotnet, targets, error))
        return false;
    return suites->len > 0 ||
           fail(error, EXIT_NO_TESTS,
                "none of the test assemblies is built for %s. Leave -f out to run them all",
                request->framework);
}

bool project_needs_build(const ProjectRequest *request)
{
    g_autoptr(Targets) targets = request->no_build ? NULL : targets_find(request, NULL);
    return targets != NULL && has_projects(targets);
}

GPtrArray *project_resolve(const ProjectRequest *request, const Dotnet *dotnet, GError **error)
{
    g_autoptr(Targets) targets = targets_find(request, error);
    g_autoptr(GPtrArray) suites = g_ptr_array_new_with_free_func((GDestroyNotify)suite_free);
    if (targets == NULL || !add_suites(suites, request, dotnet, targets, error))
        return NULL;
    g_ptr_array_sort(suites, compare_suites);
    remove_duplicates(suites);
    for (EACH(Suite, suite, suites)) {
        g_free(suite->label);
        suite->label = unique_label(suites, suite);
    }
    return g_steal_pointer(&suites);
}
