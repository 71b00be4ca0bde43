#include "project/target_scan.h"

#include "base/collections.h"
#include "base/files.h"
#include "formats/xml.h"
#include "project/hook.h"

#define LISTED(names) "(^|;)\\s*(" names ")\\s*(;|$)"
#define TEST_TARGETS LISTED("VSTest|_VSTestConsole|BuildProject|InvokeTestingPlatform")
#define RUN_TARGETS LISTED("ComputeRunArguments")

/* What the targets of these packages do is known, and is done where it applies. */
#define KNOWN_FILES                                                                                \
    "/(coverlet\\.(collector|msbuild)|Microsoft\\.Testing\\.Platform[\\w.]*)\\.targets$"
#define SOLUTION_FILES "/(Directory\\.Solution\\.\\w+|(before|after)\\.[^/]*\\.sln[xf]?\\.targets)$"

typedef struct {
    const BuildLog *log;
    const char *tools;
    GHashTable *files; /* path -> its XmlNode, or NULL when only MSBuild can read it */
} Scan;

static bool is_of_sdk(const Scan *scan, const char *path)
{
    return path_inside(path, scan->tools) != NULL;
}

static void add_file(Scan *scan, const char *path)
{
    g_autofree char *bytes = NULL;
    size_t length;
    if (!is_of_sdk(scan, path) && !text_matches(KNOWN_FILES, path) &&
        !g_hash_table_contains(scan->files, path) &&
        g_file_get_contents(path, &bytes, &length, NULL))
        g_hash_table_insert(scan->files, g_strdup(path), xml_parse(bytes, length, NULL));
}

/* Adds "$(name)" for each property that is somewhere given one of the targets. */
static void find_aliases(const XmlNode *node, const char *targets, GPtrArray *aliases)
{
    for (EACH(const XmlNode, child, xml_children(node, ""))) {
        if (!g_str_equal(node->name, "PropertyGroup"))
            find_aliases(child, targets, aliases);
        else if (!text_is_blank(child->text->str) && text_matches(targets, child->text->str))
            g_ptr_array_add(aliases, g_strdup_printf("$(%s)", child->name));
    }
}

static bool names_target(const char *list, const char *targets, const GPtrArray *aliases)
{
    for (size_t i = 0; list != NULL && i < aliases->len; i++)
        if (strcasestr(list, aliases->pdata[i]) != NULL)
            return true;
    return text_matches(targets, list);
}

static bool has_target(const XmlNode *root, const char *targets, const GPtrArray *aliases)
{
    for (EACH(const XmlNode, child, xml_children(root, ""))) {
        if (g_str_equal(child->name, "Target") &&
            (text_matches(targets, xml_attribute(child, "Name")) ||
             names_target(xml_attribute(child, "BeforeTargets"), targets, aliases) ||
             names_target(xml_attribute(child, "AfterTargets"), targets, aliases)))
            return true;
    }
    return root == NULL;
}

/* The paths of the files that replace one of the targets, or have one before or after it. */
static GPtrArray *files_around(const Scan *scan, const char *targets)
{
    g_autoptr(GPtrArray) aliases = g_ptr_array_new_with_free_func(g_free);
    TABLE_FOREACH_VALUE(scan->files, root)
        find_aliases(root, targets, aliases);
    GPtrArray *found = g_ptr_array_new();
    TABLE_FOREACH(scan->files, path, root)
        if (has_target(root, targets, aliases))
            g_ptr_array_add(found, path);
    return found;
}

/* The log does not say for which project the SDK imports a file, but its name mostly does. */
static bool sdk_may_import(const char *path, const char *project)
{
    g_autofree char *name = g_path_get_basename(path), *folder = g_path_get_dirname(path);
    if (g_str_has_prefix(name, "Directory."))
        return path_inside(project, folder) != NULL;
    return strstr(name, ".nuget.g.") == NULL || g_str_has_prefix(name, strrchr(project, '/') + 1);
}

static bool may_import(const Scan *scan, const char *project, const char *path, GHashTable *seen)
{
    if (g_str_equal(path, project))
        return true;
    const GPtrArray *importers = g_hash_table_lookup(scan->log->importers, path);
    if (importers == NULL || !g_hash_table_add(seen, (char *)path))
        return false;
    for (EACH(const char, importer, importers))
        if (is_of_sdk(scan, importer) ? sdk_may_import(path, project)
                                      : may_import(scan, project, importer, seen))
            return true;
    return false;
}

static bool mark_projects(const Scan *scan, const char *path, json_t *records, GError **error)
{
    g_autofree char *shown = path_for_display(path);
    if (text_matches(SOLUTION_FILES, path))
        return fail(error, EXIT_USAGE,
                    "%s has a target around VSTest, which lanes runs for a project and not for a "
                    "solution. Run it as a step of its own, or give lanes the test projects",
                    shown);
    for (EACH_ITEM(record, records)) {
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        if (may_import(scan, record_field(record, "project"), path, seen))
            json_object_set_new(record, "targets", json_string("true"));
    }
    return true;
}

bool target_scan(const BuildLog *log, json_t *records, bool *out_is_repeatable, GError **error)
{
    const json_t *first = json_array_get(records, 0);
    g_autoptr(GHashTable) files = table_by_text((GDestroyNotify)xml_free);
    Scan scan = {log, record_field(first, "tools"), files};
    TABLE_FOREACH_KEY(log->imports, path)
        if (first != NULL)
            add_file(&scan, path);
    for (EACH_ITEM(record, records))
        add_file(&scan, record_field(record, "project"));

    bool runner_is_mtp = record_field_is(first, "runner", "mtp");
    g_autoptr(GPtrArray) found = files_around(&scan, runner_is_mtp ? RUN_TARGETS : TEST_TARGETS);
    *out_is_repeatable = !runner_is_mtp || found->len == 0;
    for (size_t i = 0; !runner_is_mtp && i < found->len; i++)
        if (!mark_projects(&scan, found->pdata[i], records, error))
            return false;
    return true;
}
