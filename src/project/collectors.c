#include "project/collectors.h"

#include "project/assembly.h"
#include "project/paths.h"

typedef struct {
    const char *package, *assembly;
} CollectorPackage;

static bool holds_collector(const char *folder, CollectorPackage wanted)
{
    g_autofree char *path = g_build_filename(folder, wanted.assembly, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* `target` is what one framework of the project has restored. */
static char *find_in_target(const json_t *assets, json_t *target, CollectorPackage wanted)
{
    g_autofree char *prefix = g_strconcat(wanted.package, "/", NULL);
    for (EACH_KEY(key, target)) {
        if (g_ascii_strncasecmp(key, prefix, strlen(prefix)) != 0)
            continue;
        /* The collector lies beside the package's MSBuild file. */
        const char *file =
            json_object_iter_key(json_object_iter(json_object_get(VALUE_AT(key), "build")));
        const char *package =
            json_get_string(json_object_get(json_object_get(assets, "libraries"), key), "path");
        for (EACH_KEY(root, json_object_get(assets, "packageFolders"))) {
            g_autofree char *path = g_build_filename(root, package, file, NULL);
            g_autofree char *folder = g_path_get_dirname(path);
            if (holds_collector(folder, wanted))
                return g_steal_pointer(&folder);
        }
    }
    return NULL;
}

static char *find_collector(const Suite *suite, CollectorPackage wanted)
{
    if (holds_collector(suite->folder, wanted))
        return g_strdup(suite->folder);
    g_autofree char *path = suite->assets_path != NULL
                                ? g_strdup(suite->assets_path)
                                : path_find_above(suite->folder, "obj/project.assets.json");
    g_autoptr(json_t) assets = path != NULL ? json_read_file(path, NULL) : NULL;
    json_t *targets = json_object_get(assets, "targets");
    json_t *own = json_object_get(targets, suite->target_framework);
    return find_in_target(
        assets, own != NULL ? own : json_object_iter_value(json_object_iter(targets)), wanted);
}

char *collector_folder(const Suite *suite)
{
    return find_collector(suite,
                          (CollectorPackage){"coverlet.collector", "coverlet.collector.dll"});
}

char *microsoft_collector_folder(const Suite *suite)
{
    return find_collector(suite,
                          (CollectorPackage){"Microsoft.CodeCoverage",
                                             "Microsoft.VisualStudio.TraceDataCollector.dll"});
}

bool suite_has_extension(const Suite *suite, const char *package)
{
    g_autofree char *version = assembly_package_version(suite->path, package);
    return version != NULL;
}

bool suite_has_thresholds(const Suite *suite)
{
    g_autofree char *version = assembly_package_version(suite->path, "coverlet.MTP");
    return version != NULL && strverscmp(version, "10.1") >= 0;
}

char *coverlet_file_setting(const Suite *suite, const char *name)
{
    g_autofree char *own = suite->config_path != NULL
                               ? g_strdup(suite->config_path)
                               : assembly_file_beside(suite->path, ".testconfig.json");
    g_autofree char *shared = path_beside(suite->path, "testconfig.json");
    g_autofree char *older = path_beside(suite->path, "coverlet.mtp.appsettings.json");
    g_autoptr(json_t) config =
        json_read_file(g_file_test(own, G_FILE_TEST_EXISTS) ? own : shared, NULL);
    json_t *section = json_find_any_case(config, "platformOptions/Coverlet");
    g_autoptr(json_t) settings =
        json_object_size(section) == 0 ? json_read_file(older, NULL) : NULL;
    const json_t *value = json_find_any_case(
        settings != NULL ? json_find_any_case(settings, "Coverlet") : section, name);
    if (json_is_number(value))
        return g_strdup_printf("%.0f", json_number_value(value));
    return json_string_length(value) > 0 ? g_strdup(json_string_value(value)) : NULL;
}
