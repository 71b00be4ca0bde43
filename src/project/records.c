#include "project/records.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "project/assembly.h"
#include "project/hook.h"
#include "project/progress.h"
#include "project/test_properties.h"

#include <string.h>

typedef struct {
    const ProjectRequest *request;
    const json_t *records;
    GPtrArray *suites;
    GPtrArray *left_out;         /* of GError: each is the error of a run that finds nothing else */
    GPtrArray *other_frameworks; /* of test projects that -f passed over; borrowed */
} Selection;

static bool references(const json_t *record, const char *part)
{
    return strcasestr(record_field(record, "packages"), part) != NULL;
}

static bool references_adapter(const json_t *record)
{
    return references(record, "TestAdapter;") || references(record, ";xunit.runner.visualstudio;");
}

static bool references_framework(const json_t *record)
{
    return references(record, ";xunit") || references(record, ";NUnit") ||
           references(record, ";MSTest") || references(record, ";TUnit");
}

/* Packages are what mark a test project, so before a restore it looks like any other. */
static bool is_unrestored(const ProjectRequest *request, const json_t *record)
{
    g_autofree char *assets = record_path(record, "assets");
    if (assets == NULL)
        return false;
    bool may_be_stale = request->no_build || request->no_restore;
    return !g_file_test(assets, G_FILE_TEST_EXISTS) ||
           (may_be_stale && references(record, ";Microsoft.NET.Test.Sdk;"));
}

static GError **add_left_out(Selection *selection)
{
    g_ptr_array_add(selection->left_out, NULL);
    return (GError **)&selection->left_out->pdata[selection->left_out->len - 1];
}

/* Whether a test project has no framework but .NET Framework. */
static bool is_only_net_framework(const Selection *selection, const json_t *record)
{
    for (EACH_ITEM(other, selection->records)) {
        if (strcmp(record_field(other, "project"), record_field(record, "project")) == 0 &&
            !record_field_is(other, "family", ".NETFramework"))
            return false;
    }
    return true;
}

static bool skip_net_framework(Selection *selection, const json_t *record, const char *shown,
                               GError **error)
{
    bool alone = is_only_net_framework(selection, record);
    fail(alone ? error : add_left_out(selection), EXIT_SETUP,
         "%s (%s) targets .NET Framework, which lanes cannot run%s", shown,
         record_field(record, "framework"),
         alone ? ". Add net8.0 or later to its TargetFrameworks" : "");
    return !alone;
}

static void skip_without_test_sdk(Selection *selection, const char *shown)
{
    fail(add_left_out(selection), EXIT_SETUP,
         "%s does not reference Microsoft.NET.Test.Sdk. Add that package if it holds tests", shown);
}

static bool skip_unrestored(Selection *selection, const json_t *record, const char *shown,
                            GError **error)
{
    if (record_field_is(record, "packages", ";"))
        return true;
    const char *fix = "See whether `dotnet build` can build it";
    if (selection->request->no_build)
        fix = "Build it first, or run without --no-build";
    else if (selection->request->no_restore)
        fix = "Restore it first, or run without --no-restore";
    bool likely_tests = references(record, "test") || references_framework(record);
    fail(likely_tests ? error : add_left_out(selection), EXIT_SETUP, "%s has not been restored. %s",
         shown, fix);
    return !likely_tests;
}

static bool skip_other_project(Selection *selection, const json_t *record, const char *shown,
                               GError **error)
{
    if (record_field_is(record, "declared", "false"))
        return true;
    if (is_unrestored(selection->request, record))
        return skip_unrestored(selection, record, shown, error);
    /* A helper library is worth a word only where the user can have meant nothing else. */
    if (references_adapter(record) ||
        (references_framework(record) && json_array_size(selection->records) == 1))
        skip_without_test_sdk(selection, shown);
    return true;
}

static bool add_test_project(Selection *selection, const json_t *record, const char *shown,
                             GError **error)
{
    g_autofree char *path = record_path(record, "assembly");
    /* xUnit 2 marks every project that references it as a test project, libraries too. */
    bool may_be_library = references(record, ";xunit") && !references_adapter(record) &&
                          !references(record, ";Microsoft.NET.Test.Sdk;") &&
                          !record_field_is(record, "application", "true");
    if (path == NULL || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_autofree char *missing = path_for_display(path != NULL ? path : shown);
        return fail(error, EXIT_SETUP, "%s has not been built: %s is missing.%s", shown, missing,
                    selection->request->no_build
                        ? " Run without --no-build, or with the -c and -p: of your build"
                        : " Check its TargetPath");
    }
    if (may_be_library && !assembly_is_test(path)) {
        skip_without_test_sdk(selection, shown);
        return true;
    }
    g_auto(GStrv) adapter_folders = test_properties_adapter_folders(record);
    AssemblyHints hints = {test_properties_prefer_mtp(record), adapter_folders};
    Suite *suite = assembly_inspect(path, hints, error);
    if (suite == NULL)
        return false;
    suite->project = path_resolve(record_field(record, "project"));
    suite->assets_path = record_path(record, "assets");
    suite->hits_folder = record_path(record, "hits");
    g_ptr_array_add(selection->suites, suite);
    return test_properties_apply(selection->request, record, suite, error) ||
           fail_prefix(error, "%s: ", shown);
}

static bool add_record(Selection *selection, const json_t *record, GError **error)
{
    const char *wanted = selection->request->framework;
    const char *framework = record_field(record, "framework");
    bool is_test = record_field_is(record, "test", "true");
    if (!text_is_empty(wanted) && !record_field_is(record, "framework", wanted)) {
        GPtrArray *others = selection->other_frameworks;
        if (is_test && !g_ptr_array_find_with_equal_func(others, framework, g_str_equal, NULL))
            g_ptr_array_add(others, (char *)framework);
        return true;
    }
    g_autofree char *shown = path_for_display(record_field(record, "project"));
    if (!is_test)
        return skip_other_project(selection, record, shown, error);
    if (record_field_is(record, "family", ".NETFramework"))
        return skip_net_framework(selection, record, shown, error);
    return add_test_project(selection, record, shown, error);
}

static bool fail_empty(Selection *selection, GError **error)
{
    if (selection->left_out->len > 0) {
        g_propagate_error(error, g_error_copy(selection->left_out->pdata[0]));
        return false;
    }
    if (selection->other_frameworks->len == 0)
        return fail(error, EXIT_NO_TESTS,
                    "no test project was found. A test project references Microsoft.NET.Test.Sdk, "
                    "or a framework that runs on Microsoft.Testing.Platform");
    g_ptr_array_add(selection->other_frameworks, NULL);
    g_autofree char *others = g_strjoinv(", ", (char **)selection->other_frameworks->pdata);
    return fail(error, EXIT_NO_TESTS, "no test project targets %s. Give -f one of: %s",
                selection->request->framework, others);
}

static int compare_records(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left;
    const json_t *b = *(json_t *const *)right;
    int order = strcmp(record_field(a, "project"), record_field(b, "project"));
    return order != 0 ? order
                      : strverscmp(record_field(a, "framework"), record_field(b, "framework"));
}

static void tell_left_out(const Selection *selection)
{
    const char *previous = "";
    for (EACH(const GError, reason, selection->left_out)) {
        if (strcmp(reason->message, previous) != 0)
            progress_say(selection->request, "Left out: %s", reason->message);
        previous = reason->message;
    }
}

bool records_add_suites(const ProjectRequest *request, const json_t *records, GPtrArray *suites,
                        GError **error)
{
    /* MSBuild writes them in any order, and the messages should not vary with it. */
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (EACH_ITEM(record, records))
        g_ptr_array_add(sorted, record);
    g_ptr_array_sort(sorted, compare_records);

    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    g_autoptr(GPtrArray) other_frameworks = g_ptr_array_new();
    Selection selection = {request, records, suites, left_out, other_frameworks};
    for (EACH(const json_t, record, sorted))
        if (!add_record(&selection, record, error))
            return false;
    if (suites->len == 0)
        return fail_empty(&selection, error);
    tell_left_out(&selection);
    return true;
}
