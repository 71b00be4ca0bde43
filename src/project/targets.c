#include "project/targets.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "project/assembly.h"
#include "project/deps.h"
#include "project/paths.h"
#include "project/progress.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const char *const solution_suffixes[] = {".sln", ".slnx", NULL};
static const char *const filter_suffixes[] = {".slnf", NULL};
static const char *const project_suffixes[] = {".csproj", ".fsproj", ".vbproj", NULL};
static const char *const dll_suffixes[] = {".dll", NULL};

static const char *const never_projects[] = {"bin", "obj", "node_modules", NULL};
static const char *const never_assemblies[] = {"obj", "ref", "refint", "node_modules", NULL};

static void add_once(GPtrArray *paths, const char *path)
{
    if (!g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
        g_ptr_array_add(paths, g_strdup(path));
}

static bool add_all(GPtrArray *paths, const GPtrArray *more)
{
    for (EACH(const char, path, more))
        add_once(paths, path);
    return more->len > 0;
}

/* The files with one of `suffixes`. With `skipped`, also those in folders of any other name; links
 * to folders are not followed, so there are no loops. */
static GPtrArray *files_in(const char *folder, const char *const *suffixes,
                           const char *const *skipped)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) names = folder_names(folder);
    for (char **name = names; *name != NULL; name++) {
        if ((*name)[0] == '.')
            continue;
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        struct stat status;
        if (path_has_any_suffix(*name, suffixes) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(files, g_steal_pointer(&path));
        else if (skipped != NULL && !g_strv_contains(skipped, *name) && lstat(path, &status) == 0 &&
                 S_ISDIR(status.st_mode))
            g_ptr_array_extend_and_steal(files, files_in(path, suffixes, skipped));
    }
    return files;
}

static GPtrArray *test_assemblies_in(const char *folder, const char *const *skipped)
{
    g_autoptr(GPtrArray) dlls = files_in(folder, dll_suffixes, skipped);
    GPtrArray *tests = g_ptr_array_new_with_free_func(g_free);
    for (EACH(const char, dll, dlls))
        if (assembly_is_test(dll))
            g_ptr_array_add(tests, g_strdup(dll));
    return tests;
}

/* A project that references a test project gets its dll, deps.json and runtimeconfig.json. */
static bool is_copy(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *own = assembly_file_beside(path, ".deps.json");
    g_autoptr(GPtrArray) manifests = files_in(folder, (const char *[]){".deps.json", NULL}, NULL);
    for (EACH(const char, manifest, manifests)) {
        if (strcmp(manifest, own) == 0)
            continue;
        g_autoptr(json_t) deps = json_read_file(manifest, NULL);
        if (deps_has_project_output(deps, strrchr(path, '/') + 1))
            return true;
    }
    return false;
}

static gboolean same_file_name(const void *left, const void *right)
{
    return strcmp(strrchr(left, '/'), strrchr(right, '/')) == 0;
}

static GPtrArray *originals_below(const ProjectRequest *request, const char *folder)
{
    g_autoptr(GPtrArray) all = test_assemblies_in(folder, never_assemblies);
    GPtrArray *originals = g_ptr_array_new_with_free_func(g_free);
    for (EACH(const char, path, all))
        if (!is_copy(path))
            g_ptr_array_add(originals, g_strdup(path));
    for (EACH(const char, path, all)) {
        if (g_ptr_array_find_with_equal_func(originals, path, same_file_name, NULL))
            continue;
        g_autofree char *shown = path_for_display(path);
        progress_say(request,
                     "Leaving out %s: it is another project's dependency. Name it to run it",
                     shown);
    }
    return originals;
}

static bool add_only(GPtrArray *paths, const GPtrArray *found, const char *kind, GError **error)
{
    if (found->len == 1)
        return add_all(paths, found);
    g_autoptr(GString) list = g_string_new(NULL);
    for (EACH(const char, path, found)) {
        g_autofree char *shown = path_for_display(path);
        g_string_append_printf(list, "\n  %s", shown);
    }
    return fail(error, EXIT_USAGE, "the folder holds %u %s. Name the one to run:%s", found->len,
                kind, list->str);
}

static bool add_folder(Targets *targets, const ProjectRequest *request, const char *folder,
                       GError **error)
{
    g_autoptr(GPtrArray) solutions = files_in(folder, solution_suffixes, NULL);
    g_autoptr(GPtrArray) filters = files_in(folder, filter_suffixes, NULL);
    if (solutions->len + filters->len > 0)
        return add_only(targets->solutions, solutions->len > 0 ? solutions : filters, "solutions",
                        error);
    g_autoptr(GPtrArray) projects = files_in(folder, project_suffixes, NULL);
    if (projects->len > 0)
        return add_only(targets->projects, projects, "projects", error);

    g_autoptr(GPtrArray) traversals = files_in(folder, WORDS("dirs" TRAVERSAL_SUFFIX), NULL);
    if (traversals->len > 0)
        return add_only(targets->traversals, traversals, "projects", error);
    g_autoptr(GPtrArray) assemblies = test_assemblies_in(folder, NULL);
    if (add_all(targets->found_assemblies, assemblies))
        return true;
    g_autoptr(GPtrArray) projects_below = files_in(folder, project_suffixes, never_projects);
    if (add_all(targets->projects, projects_below))
        return true;
    g_autoptr(GPtrArray) assemblies_below = originals_below(request, folder);
    return add_all(targets->found_assemblies, assemblies_below) ||
           fail(error, EXIT_USAGE,
                "there is no solution, project or built test assembly in or below %s. Name one, "
                "or go to its folder",
                folder);
}

/* `word` with its first part that does not exist replaced by the nearest that does, or NULL. */
static char *nearest_existing(const char *word)
{
    g_auto(GStrv) parts = g_strsplit(word, "/", -1);
    g_autoptr(GString) path = g_string_new(word[0] == '/' ? "/" : "");
    for (char **part = parts; *part != NULL; part++) {
        if ((*part)[0] == '\0')
            continue;
        g_auto(GStrv) names = folder_names(path->len > 0 ? path->str : ".");
        bool is_step = strcmp(*part, ".") == 0 || strcmp(*part, "..") == 0;
        const char *name = is_step || g_strv_contains((const char **)names, *part)
                               ? *part
                               : text_nearest(*part, (const char **)names, NULL);
        if (name == NULL)
            return NULL;
        g_string_append_printf(path, "%s/", name);
    }
    return path->len > 1 ? g_strndup(path->str, path->len - 1) : NULL;
}

static bool fail_missing(const char *word, GError **error)
{
    if (errno != ENOENT)
        return fail_errno(error, EXIT_USAGE, "cannot open %s", word);
    g_autofree char *nearest = nearest_existing(word);
    if (nearest != NULL && strcmp(nearest, word) != 0)
        return fail(error, EXIT_USAGE, "%s does not exist. The nearest name is %s", word, nearest);
    return fail(error, EXIT_USAGE, "%s does not exist. Name a solution, project, folder or dll",
                word[0] == '\0' ? "''" : word);
}

static bool add_target(Targets *targets, const ProjectRequest *request, const char *word,
                       GError **error)
{
    struct stat status;
    if (stat(word, &status) != 0)
        return fail_missing(word, error);
    g_autofree char *resolved = path_resolve(word);
    if (S_ISDIR(status.st_mode))
        return add_folder(targets, request, resolved, error);

    /* MSBuild reads a linked project file relative to the link, so only its folder is resolved. */
    g_autofree char *typed_folder = g_path_get_dirname(word);
    g_autofree char *folder = path_resolve(typed_folder);
    g_autofree char *name = g_path_get_basename(word);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (path_has_any_suffix(name, solution_suffixes) || path_has_any_suffix(name, filter_suffixes))
        add_once(targets->solutions, path);
    else if (path_has_any_suffix(name, project_suffixes))
        add_once(targets->projects, path);
    else if (path_has_suffix(name, TRAVERSAL_SUFFIX))
        add_once(targets->traversals, path);
    else if (path_has_suffix(name, ".dll") || path_has_suffix(name, ".exe"))
        add_once(targets->named_assemblies, path);
    else
        return fail(error, EXIT_USAGE,
                    "%s is not something that lanes can run. Name a solution (.sln, .slnx, .slnf), "
                    "a project (.csproj, .fsproj, .vbproj, .proj), a folder or a dll",
                    word);
    return true;
}

Targets *targets_find(const ProjectRequest *request, GError **error)
{
    g_autoptr(Targets) targets = NEW(Targets, .solutions = g_ptr_array_new_with_free_func(g_free),
                                     .projects = g_ptr_array_new_with_free_func(g_free),
                                     .traversals = g_ptr_array_new_with_free_func(g_free),
                                     .named_assemblies = g_ptr_array_new_with_free_func(g_free),
                                     .found_assemblies = g_ptr_array_new_with_free_func(g_free));

    static const char *const here[] = {".", NULL};
    bool any = request->targets != NULL && request->targets[0] != NULL;
    for (const char *const *word = any ? request->targets : here; *word != NULL; word++) {
        if (!add_target(targets, request, *word, error))
            return NULL;
    }
    return g_steal_pointer(&targets);
}

void targets_free(Targets *targets)
{
    if (targets == NULL)
        return;
    g_ptr_array_unref(targets->solutions);
    g_ptr_array_unref(targets->projects);
    g_ptr_array_unref(targets->traversals);
    g_ptr_array_unref(targets->named_assemblies);
    g_ptr_array_unref(targets->found_assemblies);
    g_free(targets);
}

/* Two stars match any number of folders, and one matches within a name. */
static char *pattern_to_regex(const char *pattern)
{
    g_autofree char *escaped = g_regex_escape_string(pattern, -1);
    GString *regex = g_string_new(escaped);
    g_string_replace(regex, "\\*\\*/", "(.*/)?", 0);
    g_string_replace(regex, "\\*\\*", ".*", 0);
    g_string_replace(regex, "\\*", "[^/]*", 0);
    return g_string_free(g_string_append_c(g_string_prepend_c(regex, '^'), '$'), false);
}

bool targets_match_modules(const char *patterns, const char *root, GStrvBuilder *paths,
                           GError **error)
{
    g_auto(GStrv) parts = g_strsplit(patterns, ";", -1);
    bool has_any = false;
    for (char **part = parts; *part != NULL; part++) {
        if (*g_strstrip(g_strdelimit(*part, "\\", '/')) == '\0')
            continue;
        g_autofree char *pattern = g_canonicalize_filename(*part, root),
                        *regex = pattern_to_regex(pattern);
        g_autofree char *fixed = g_strndup(pattern, strcspn(pattern, "*"));
        *strrchr(fixed, '/') = '\0';
        g_autoptr(GPtrArray) dlls = files_in(fixed, dll_suffixes, never_assemblies);
        for (EACH(const char, dll, dlls)) {
            g_autofree char *program = g_strndup(dll, strlen(dll) - strlen(".dll"));
            if ((text_matches(regex, dll) || text_matches(regex, program)) &&
                assembly_is_test(dll)) {
                g_strv_builder_add(paths, dll);
                has_any = true;
            }
        }
    }
    return has_any ||
           fail(error, EXIT_NO_TESTS,
                "no test assembly in %s matches %s. Build them first, or check the pattern", root,
                patterns);
}
