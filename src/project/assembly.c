#include "project/assembly.h"

#include "base/collections.h"
#include "base/files.h"
#include "project/deps.h"
#include "project/paths.h"

#include <string.h>

#define TESTHOST_PACKAGE "Microsoft.TestPlatform.TestHost"
#define PLATFORM_PACKAGE "Microsoft.Testing.Platform"

enum {
    OLDEST_TEST_SDK = 16
};

typedef struct {
    FrameworkId id;
    const char *title;
    const char *package;   /* in deps.json */
    const char *reference; /* the assembly that holds its attributes, or the start of that name */
    const char *adapter_package;
    const char *adapter_file; /* part of the file's name */
    const char
        *version_field; /* of the adapter's version resource: the one that is the package's */
    const char *engine_package;
    bool is_always_program; /* it has no VSTest adapter */
} Framework;

static const Framework frameworks[] = {
    {FRAMEWORK_TUNIT, "TUnit", "TUnit.Engine", "TUnit.Core", NULL, NULL, NULL, "TUnit.Engine",
     true},
    {FRAMEWORK_XUNIT3, "xUnit v3", "xunit.v3.extensibility.core", "xunit.v3.core",
     "xunit.runner.visualstudio", "xunit.runner.visualstudio", "ProductVersion", "xunit.v3.core*"},
    {FRAMEWORK_XUNIT2, "xUnit", "xunit.extensibility.core", "xunit.core",
     "xunit.runner.visualstudio", "xunit.runner.visualstudio", "ProductVersion"},
    {FRAMEWORK_NUNIT, "NUnit", "NUnit", "nunit.framework", "NUnit3TestAdapter",
     "NUnit3.TestAdapter", "FileVersion"},
    {FRAMEWORK_MSTEST, "MSTest", "MSTest.TestFramework", ".TestFramework", "MSTest.TestAdapter",
     "MSTest.TestAdapter", "ProductVersion"},
};

typedef struct {
    const char *path;
    char *shown;
    char *folder;
    GMappedFile *bytes;
    json_t *deps;    /* NULL when there is no deps.json */
    char **adapters; /* paths */
} Assembly;

static void assembly_clear(Assembly *assembly)
{
    g_free(assembly->shown);
    g_free(assembly->folder);
    g_clear_pointer(&assembly->bytes, g_mapped_file_unref);
    json_decref(assembly->deps);
    g_strfreev(assembly->adapters);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assembly, assembly_clear)

char *assembly_file_beside(const char *path, const char *suffix)
{
    const char *dot = strrchr(path, '.');
    return g_strdup_printf("%.*s%s", (int)(dot != NULL ? dot - path : G_MAXINT), path, suffix);
}

static bool has_file_beside(const char *path, const char *suffix)
{
    g_autofree char *beside = assembly_file_beside(path, suffix);
    return g_file_test(beside, G_FILE_TEST_EXISTS);
}

/* Of two with one name, the first is kept. */
static void add_adapters(GStrvBuilder *adapters, const char *folder, GHashTable *seen)
{
    g_auto(GStrv) names = folder_names(folder);
    for (char **name = names; *name != NULL; name++) {
        if (!path_has_suffix(*name, "TestAdapter.dll") || !g_hash_table_add(seen, g_strdup(*name)))
            continue;
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_strv_builder_add(adapters, path);
    }
}

static char **find_adapters(const char *folder, char *const *more_folders)
{
    g_autoptr(GStrvBuilder) adapters = g_strv_builder_new();
    g_autoptr(GHashTable) seen = table_by_text(NULL);
    add_adapters(adapters, folder, seen);
    for (; more_folders != NULL && *more_folders != NULL; more_folders++)
        add_adapters(adapters, *more_folders, seen);
    return g_strv_builder_end(adapters);
}

static bool assembly_open(Assembly *assembly, const char *path, char *const *adapter_folders,
                          GError **error)
{
    assembly->path = path;
    assembly->shown = path_for_display(path);
    assembly->folder = g_path_get_dirname(path);
    assembly->adapters = find_adapters(assembly->folder, adapter_folders);
    assembly->bytes = g_mapped_file_new(path, false, error);
    if (assembly->bytes == NULL)
        return false;
    g_autofree char *deps = assembly_file_beside(path, ".deps.json");
    return !g_file_test(deps, G_FILE_TEST_EXISTS) ||
           (assembly->deps = json_read_file(deps, error)) != NULL;
}

static const char *find_bytes(GMappedFile *file, const void *wanted, size_t length)
{
    const char *bytes = g_mapped_file_get_contents(file);
    return bytes == NULL ? NULL : memmem(bytes, g_mapped_file_get_length(file), wanted, length);
}

/* Metadata names and attribute arguments are UTF-8 and literals in code UTF-16, so what a test
 * happens to say cannot match. */
static bool mentions(const Assembly *assembly, const char *name)
{
    return find_bytes(assembly->bytes, name, strlen(name)) != NULL;
}

/* A field of a dll's version resource, cut to the three numbers that a package has. */
static char *resource_version(const char *path, const char *field)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    g_autoptr(GString) key = g_string_new(NULL);
    for (const char *at = field; *at != '\0'; at++)
        g_string_append_c(g_string_append_c(key, *at), '\0');
    const char *at = file != NULL ? find_bytes(file, key->str, key->len) : NULL;
    if (at == NULL)
        return NULL;
    const char *end = g_mapped_file_get_contents(file) + g_mapped_file_get_length(file);
    for (at += key->len; at < end && *at == '\0';)
        at++;
    GString *version = g_string_new(NULL);
    for (int dots = 0; end - at >= 2 && (g_ascii_isdigit(*at) || (*at == '.' && ++dots < 3));
         at += 2)
        g_string_append_c(version, *at);
    return g_string_free(version, version->len == 0);
}

static const char *adapter_for(const Assembly *assembly, const Framework *framework)
{
    for (char **path = assembly->adapters; framework->adapter_file != NULL && *path != NULL;
         path++) {
        if (strcasestr(strrchr(*path, '/'), framework->adapter_file) != NULL)
            return *path;
    }
    return NULL;
}

/* Helper libraries bring in frameworks that the tests do not use, and a shared output folder holds
 * the adapters of other projects, so the evidence is ranked. NULL for none, or for two in use. */
static const Framework *find_framework(const Assembly *assembly)
{
    const Framework *best = NULL;
    int best_rank = 0;
    int in_use = 0;
    for (const Framework *each = frameworks; each < frameworks + G_N_ELEMENTS(frameworks); each++) {
        if (deps_version(assembly->deps, each->package) == NULL)
            continue;
        bool runnable = each->adapter_file == NULL || adapter_for(assembly, each) != NULL;
        bool referenced = mentions(assembly, each->reference);
        int rank = 1 + runnable + 2 * referenced;
        in_use += runnable && referenced;
        if (rank > best_rank) {
            best = each;
            best_rank = rank;
        }
    }
    return in_use > 1 ? NULL : best;
}

/* The MSTest and NUnit adapters bring the platform even when it is off, so the package alone is no
 * proof. The attribute is missing from projects that write their own assembly info. */
static bool is_mtp_application(const Assembly *assembly)
{
    return deps_version(assembly->deps, PLATFORM_PACKAGE) != NULL &&
           has_file_beside(assembly->path, ".runtimeconfig.json") &&
           (mentions(assembly, "Microsoft.Testing.Platform.Application") ||
            mentions(assembly, "TestingPlatformEntryPoint") ||
            mentions(assembly, "AddSelfRegisteredExtensions"));
}

static bool has_test_sdk(const Assembly *assembly)
{
    return deps_version(assembly->deps, TESTHOST_PACKAGE) != NULL &&
           has_file_beside(assembly->path, ".runtimeconfig.json");
}

/* Any extension of the platform marks an assembly as its application, so the mark does not choose.
 */
static bool should_use_mtp(const Assembly *assembly, const Framework *framework, bool prefers_mtp)
{
    bool has_adapter = framework != NULL ? adapter_for(assembly, framework) != NULL
                                         : assembly->adapters[0] != NULL;
    return is_mtp_application(assembly) && (prefers_mtp || !has_test_sdk(assembly) || !has_adapter);
}

static char *find_testhost(const Assembly *assembly)
{
    g_autofree char *dev_path = assembly_file_beside(assembly->path, ".runtimeconfig.dev.json");
    g_autoptr(json_t) dev = json_read_file(dev_path, NULL);
    g_autofree char *inner = deps_package_file(assembly->deps, TESTHOST_PACKAGE, "testhost.dll");
    const json_t *options = json_object_get(dev, "runtimeOptions");
    for (EACH_ITEM(probe, json_object_get(options, "additionalProbingPaths"))) {
        if (inner == NULL || !json_is_string(probe))
            continue;
        g_autofree char *path = g_build_filename(json_string_value(probe), inner, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return path_resolve(path);
    }
    g_autofree char *beside = g_build_filename(assembly->folder, "testhost.dll", NULL);
    return g_file_test(beside, G_FILE_TEST_EXISTS) ? path_resolve(beside) : NULL;
}

static bool mentions_a_framework(const Assembly *assembly)
{
    for (size_t i = 0; i < G_N_ELEMENTS(frameworks); i++) {
        if (mentions(assembly, frameworks[i].reference))
            return true;
    }
    return false;
}

static bool fail_not_runnable(const Assembly *assembly, const Framework *framework, GError **error)
{
    const char *shown = assembly->shown;
    bool has_testhost = deps_version(assembly->deps, TESTHOST_PACKAGE) != NULL;
    if (framework == NULL && !has_testhost && !mentions_a_framework(assembly))
        return fail(error, EXIT_USAGE,
                    "%s is not a test assembly: it uses no test framework. Name the dll of a test "
                    "project, or the project",
                    shown);
    if (mentions(assembly, ".NETFramework,Version="))
        return fail(error, EXIT_SETUP,
                    "%s is built for .NET Framework, which lanes cannot run. Build it for net8.0 "
                    "or later",
                    shown);
    if (assembly->deps == NULL || has_testhost || (framework && framework->is_always_program))
        return fail(error, EXIT_SETUP,
                    "%s has no %s beside it. Name the dll in the output folder of its test "
                    "project, and copy that folder whole",
                    shown, assembly->deps == NULL ? ".deps.json" : ".runtimeconfig.json");
    return fail(error, EXIT_SETUP,
                "%s was built without Microsoft.NET.Test.Sdk. Add that package to its project",
                shown);
}

static bool check_adapter(const Assembly *assembly, const Framework *framework, GError **error)
{
    if (framework != NULL && adapter_for(assembly, framework) == NULL)
        return fail(error, EXIT_SETUP,
                    "%s uses %s but has no test adapter for it. Add the package %s to its project",
                    assembly->shown, framework->title,
                    framework->adapter_package ? framework->adapter_package : framework->title);
    return assembly->adapters[0] != NULL ||
           fail(error, EXIT_SETUP,
                "%s has no test adapter beside it. Add the adapter package of its test framework "
                "to its project",
                assembly->shown);
}

static bool set_up_vstest(Suite *suite, const Assembly *assembly, const Framework *framework,
                          GError **error)
{
    if (!has_test_sdk(assembly))
        return fail_not_runnable(assembly, framework, error);
    const char *version = deps_version(assembly->deps, TESTHOST_PACKAGE);
    if (g_ascii_strtoll(version, NULL, 10) < OLDEST_TEST_SDK)
        return fail(error, EXIT_SETUP,
                    "%s was built with Microsoft.NET.Test.Sdk %s, and lanes needs %d or later. "
                    "Update that package",
                    assembly->shown, version, OLDEST_TEST_SDK);
    suite->testhost = find_testhost(assembly);
    if (suite->testhost == NULL)
        return fail(error, EXIT_SETUP,
                    "%s has no testhost.dll beside it. Build it again, and copy its output folder "
                    "whole",
                    assembly->shown);
    suite->adapters = g_strdupv(assembly->adapters);
    return check_adapter(assembly, framework, error);
}

static char *runner_version(const Assembly *assembly, const Framework *framework, Protocol protocol)
{
    if (protocol == PROTOCOL_MTP && framework->engine_package != NULL) {
        const char *engine = deps_version(assembly->deps, framework->engine_package);
        return g_strdup(engine != NULL ? engine : deps_version(assembly->deps, framework->package));
    }
    const char *version = deps_version(assembly->deps, framework->adapter_package);
    if (version != NULL)
        return g_strdup(version);
    /* SDK 10 leaves out of deps.json the packages that only copy files, as some adapters do. */
    const char *adapter = adapter_for(assembly, framework);
    return adapter != NULL ? resource_version(adapter, framework->version_field) : NULL;
}

/* A framework that the tests do not reference is a helper's, when another adapter is there. */
static bool belongs_to_unknown_adapter(const Assembly *assembly, const Framework *framework)
{
    return framework->adapter_file != NULL && assembly->adapters[0] != NULL &&
           adapter_for(assembly, framework) == NULL && !mentions(assembly, framework->reference);
}

Suite *assembly_inspect(const char *path, AssemblyHints hints, GError **error)
{
    g_auto(Assembly) assembly = {0};
    if (!assembly_open(&assembly, path, hints.adapter_folders, error))
        return NULL;
    const Framework *framework = find_framework(&assembly);
    if (framework != NULL && belongs_to_unknown_adapter(&assembly, framework))
        framework = NULL;
    FrameworkId id = framework != NULL ? framework->id : FRAMEWORK_OTHER;
    Protocol protocol =
        should_use_mtp(&assembly, framework, hints.prefers_mtp) ? PROTOCOL_MTP : PROTOCOL_VSTEST;

    g_autofree char *name = assembly_file_beside(strrchr(path, '/') + 1, "");
    g_autoptr(Suite) suite = suite_new(name, protocol);
    if (protocol == PROTOCOL_VSTEST && !set_up_vstest(suite, &assembly, framework, error))
        return NULL;
    suite->path = g_strdup(path);
    suite->folder = g_strdup(assembly.folder);
    suite->framework = id;
    suite->target_framework = deps_target_framework(assembly.deps);
    if (framework != NULL)
        suite->framework_version = runner_version(&assembly, framework, protocol);
    return g_steal_pointer(&suite);
}

bool assembly_is_test(const char *path)
{
    if (!has_file_beside(path, ".runtimeconfig.json"))
        return false;
    g_auto(Assembly) assembly = {0};
    /* A program that cannot be read may be a test, and assembly_inspect says what is wrong. */
    return !assembly_open(&assembly, path, NULL, NULL) || has_test_sdk(&assembly) ||
           is_mtp_application(&assembly) ||
           (assembly.deps == NULL && mentions_a_framework(&assembly));
}

char *assembly_package_version(const char *path, const char *package)
{
    g_autofree char *file = assembly_file_beside(path, ".deps.json");
    g_autoptr(json_t) deps = json_read_file(file, NULL);
    return g_strdup(deps_version(deps, package));
}

int assembly_platform_version(const char *path)
{
    g_autofree char *version = assembly_package_version(path, PLATFORM_PACKAGE);
    return version != NULL ? (int)g_ascii_strtoll(version, NULL, 10) : 0;
}
