#include "project/records.h"

#include "project/hook.h"
#include "tree.h"

#define TESTS "test=true\nassembly=bin\\A.dll\n"

typedef struct {
    const char *records; /* of one project, separated by '|' */
    const char *framework;
    const char *expected; /* the error's code and a part of its message, or "0" and the progress */
} Case;

static void collect(const char *line, void *data)
{
    g_string_append(data, line);
}

static json_t *read_records(const Tree *tree, const char *texts)
{
    tree_remove("scratch");
    g_auto(GStrv) each = g_strsplit(texts, "|", -1);
    for (size_t i = 0; each[i] != NULL; i++) {
        g_autofree char *path = g_strdup_printf("scratch/%zu.record", i);
        g_autofree char *text = g_strdup_printf("project=%s/A.csproj\n%s\n", tree->root, each[i]);
        write_file(path, text);
    }
    return hook_read_records("scratch", NULL);
}

static void check(const Tree *tree, const Case *each)
{
    g_autoptr(json_t) records = read_records(tree, each->records);
    g_autoptr(GString) said = g_string_new(NULL);
    ProjectRequest request = {
        .framework = each->framework, .no_build = true, .on_progress = collect, .data = said};
    g_autoptr(GPtrArray) suites = g_ptr_array_new_with_free_func((GDestroyNotify)suite_free);
    g_autoptr(GError) error = NULL;
    if (!records_add_suites(&request, records, suites, &error)) {
        assert_failure(error, each->expected[0] - '0', each->expected + 1);
        return;
    }
    g_assert_cmpstr(g_string_prepend_c(said, '0')->str, ==, each->expected);
    g_assert_cmpuint(suites->len, ==, 1);
}

static void test_selection(Tree *tree, const void *unused)
{
    write_program("bin/A", "Microsoft.Testing.Platform.Application",
                  "Microsoft.Testing.Platform/2");
    write_file("bin/Lib.dll", "");
    static const Case cases[] = {
        {TESTS "|package=NUnit", NULL, "0"},
        {TESTS "framework=net8.0|" TESTS "framework=net9.0", "NET9.0", "0"},
        {TESTS "framework=net8.0", "net9.0", "8one of: net8.0"},
        {TESTS "|test=true\nassembly=bin/Missing.dll", NULL, "4bin/Missing.dll is missing"},
        {TESTS "|assets=obj/none.json\npackage=NUnit", NULL, "4has not been restored"},
        {TESTS "|assets=bin/A.dll\npackage=Microsoft.NET.Test.Sdk", NULL, "4has not been restored"},
        {TESTS "|assets=obj/none.json\npackage=NUnit\ndeclared=false", NULL, "0"},
        {TESTS "|test=true\nframework=net48\nfamily=.NETFramework", NULL,
         "0Left out: A.csproj (net48) targets .NET Framework, which lanes cannot run"},
        {"test=true\nfamily=.NETFramework", NULL, "4Add net8.0 or later"},
        {"test=true\nassembly=bin/Lib.dll\npackage=xunit", NULL, "4Microsoft.NET.Test.Sdk"},
        {"package=NUnit", NULL, "4Microsoft.NET.Test.Sdk"},
        {"package=Serilog", NULL, "8no test project"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check(tree, &cases[i]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    tree_add_test("/records/selection", test_selection);
    return g_test_run();
}
