#include "project/targets.h"
#include "project/project.h"

#include "project/sdk.h"
#include "project/workspace.h"
#include "tree.h"

static void write_tests(const char *folder, const char *name, const char *projects)
{
    g_autofree char *stem = g_build_filename(folder, name, NULL);
    g_autofree char *packages = g_strconcat("Microsoft.Testing.Platform/2.0.0", projects, NULL);
    write_program(stem, "Microsoft.Testing.Platform.Application", packages);
}

static void assert_here_means(const Tree *tree, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Targets) targets = targets_find(&(ProjectRequest){0}, &error);
    g_assert_no_error(error);
    const GPtrArray *lists[] = {targets->solutions, targets->projects, targets->found_assemblies};
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (size_t j = 0; j < lists[i]->len; j++)
            g_string_append_printf(found, " %s", path_inside(lists[i]->pdata[j], tree->root));
    }
    g_assert_cmpstr(g_strchug(found->str), ==, expected);
}

static void test_folder(Tree *tree, const void *unused)
{
    write_tests("a/bin", "A", " A B");
    write_tests("a/bin", "B", " B");
    write_tests("b/bin", "B", " B");
    write_tests("b/obj", "B", " B");
    write_program("app/App", "", "App");
    assert_here_means(tree, "a/bin/A.dll b/bin/B.dll");
    write_file("b/B.fsproj", "");
    write_file("a/A.csproj", "");
    write_file("a/bin/Template.csproj", "");
    assert_here_means(tree, "a/A.csproj b/B.fsproj");
    write_tests(".", "C", "");
    assert_here_means(tree, "C.dll");
    write_file("D.vbproj", "");
    assert_here_means(tree, "D.vbproj");
    write_file("Shop.slnx", "");
    write_file("Part.slnf", "");
    assert_here_means(tree, "Shop.slnx");
}

static void test_bad_targets(Tree *tree, const void *unused)
{
    write_file("two/A.sln", "");
    write_file("two/B.sln", "");
    write_file("docs/notes.txt", "");
    static const char *const cases[][2] = {
        {"two", "\n  two/A.sln\n  two/B.sln"},
        {"tow/B.sl", "nearest name is two/B.sln"},
        {"docs/notes.txt", "not something that lanes can run"},
        {"docs", "no solution, project or built test assembly"},
        {"", "does not exist"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(targets_find(&(ProjectRequest){(const char *[]){cases[i][0], NULL}}, &error));
        assert_failure(error, EXIT_USAGE, cases[i][1]);
    }
}

static void test_labels(Tree *tree, const void *unused)
{
    write_tests("x/debug", "A", "");
    write_tests("x/release", "A", "");
    write_tests("b", "B", "");
    ProjectRequest request = {(const char *[]){"b", "x", "b/../b/B.dll", NULL}};
    g_autoptr(GPtrArray) suites = project_resolve(&request, NULL, NULL);
    static const char *const labels[] = {"A (net8.0, debug)", "A (net8.0, release)", "B"};
    g_assert_cmpuint(suites->len, ==, G_N_ELEMENTS(labels));
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        g_assert_cmpstr(((Suite *)suites->pdata[i])->label, ==, labels[i]);
}

static void assert_sdk_refused(const Tree *tree, const char *message)
{
    g_autoptr(GError) error = NULL;
    g_assert_false(sdk_check(&(Dotnet){.root = tree->root}, tree->root, &error));
    assert_failure(error, EXIT_SETUP, message);
}

static void test_sdk(Tree *tree, const void *unused)
{
    write_file("sdk/9.0.100/leftover", "");
    assert_sdk_refused(tree, "has no SDK");
    write_file("sdk/6.0.400/dotnet.dll", "");
    assert_sdk_refused(tree, "has 6.0.400");
    write_file("sdk/10.0.100/dotnet.dll", "");
    write_file("global.json", "{\"sdk\": {\"version\": \"6.0.400\"}}");
    assert_sdk_refused(tree, "asks for .NET SDK 6.0.400");
    write_file("global.json",
               "{\"sdk\": {\"version\": \"6.0.400\", \"rollForward\": \"latestMajor\"}}");
    g_assert_true(sdk_check(&(Dotnet){.root = tree->root}, tree->root, NULL));
}

static void test_workspace(Tree *tree, const void *unused)
{
    write_file("main/.git/HEAD", "");
    write_file("main/linked/.git", "gitdir: ../.git/worktrees/linked");
    write_file("main/linked/src/a", "");
    g_assert_cmpint(g_chdir("main/linked/src"), ==, 0);
    g_autofree char *root = workspace_root();
    g_assert_cmpstr(path_inside(root, tree->root), ==, "main/linked");
    g_autofree char *state = workspace_state_folder(root, NULL);
    g_assert_cmpstr(path_inside(state, root), ==, ".lanes");
    g_autofree char *ignore = NULL;
    g_assert_true(g_file_get_contents("../.lanes/.gitignore", &ignore, NULL, NULL));
    g_assert_cmpstr(ignore, ==, "*\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    tree_add_test("/targets/folder", test_folder);
    tree_add_test("/targets/bad", test_bad_targets);
    tree_add_test("/targets/labels", test_labels);
    tree_add_test("/targets/sdk", test_sdk);
    tree_add_test("/targets/workspace", test_workspace);
    return g_test_run();
}
