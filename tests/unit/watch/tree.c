#include "watch/tree.h"

#include "base/collections.h"
#include "base/files.h"

#include <unistd.h>

/* The current folder during a test. */
static char *folder;

static void shell(const char *script)
{
    int status;
    g_assert_true(g_spawn_sync(NULL, (char **)WORDS("/bin/sh", "-ec", script), NULL, 0, NULL, NULL,
                               NULL, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
}

static void add_root(Tree *tree, const char *name, RootKind kind)
{
    g_autofree char *path = g_canonicalize_filename(name, folder);
    g_assert_true(tree_add_root(tree, path, kind, NULL));
}

static Tree *watch_after(const char *script)
{
    g_autofree char *made = g_dir_make_tmp("lanes-tree-XXXXXX", NULL);
    folder = path_resolve(made);
    g_assert_cmpint(chdir(folder), ==, 0);
    shell(script);
    Tree *tree = tree_new(NULL);
    add_root(tree, ".", ROOT_SOURCES);
    return tree;
}

static void finish(Tree *tree)
{
    tree_free(tree);
    tree_remove(folder);
    g_free(folder);
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const TreeChange *)left)->path, ((const TreeChange *)right)->path);
}

/* A new file is followed by its origin in brackets. */
static void expect(Tree *tree, const char *script, const char *expected)
{
    shell(script);
    tree_read(tree);
    tree_poll_roots(tree);
    g_autoptr(GArray) changes = tree_take_changes(tree, NULL);
    g_array_sort(changes, by_path);
    g_autoptr(GString) found = g_string_new(NULL);
    for (EACH_AT(const TreeChange, change, changes)) {
        g_string_append_printf(found, " %s", path_inside(change->path, folder));
        if (change->origin != NULL)
            g_string_append_printf(found, "(%s)", path_inside(change->origin, folder));
    }
    g_assert_cmpstr(g_strchug(found->str), ==, expected);
}

static void test_saves(void)
{
    Tree *tree = watch_after("mkdir s; echo 1 >s/a");
    expect(tree, "echo 2 >s/a", "s/a");
    expect(tree, "echo 3 >s/new; mv s/new s/a", "s/a");
    expect(tree, "mv s/a s/a~; echo 4 >s/a; rm s/a~", "s/a");
    expect(tree, "echo 4 >s/a; touch s/a s/b; rm s/b; mkdir empty; mkfifo pipe", "");
    expect(tree, "chmod +x s/a", "s/a");
    expect(tree, "rm s/a; ln -s .. s/up", "s/a s/up(s)");
    finish(tree);
}

static void test_folders(void)
{
    Tree *tree = watch_after("mkdir -p s/old; echo 1 >s/old/a");
    expect(tree, "mkdir -p s/x/y; echo 1 >s/x/y/b", "s/x/y/b(s)");
    expect(tree, "echo 2 >s/x/y/b", "s/x/y/b(s)");
    expect(tree, "mv s/old moved", "moved/a() s/old/a");
    expect(tree, "echo 2 >moved/a", "moved/a()");
    expect(tree, "rm -r moved; mkdir moved; echo 2 >moved/a", "");
    expect(tree, "echo 3 >moved/a", "moved/a()");
    expect(tree, "rm -r s; touch s", "s() s/x/y/b(s)");
    finish(tree);
}

static void test_what_is_ignored(void)
{
    Tree *tree = watch_after("mkdir -p p/bin/net bin .git out; touch p/P.csproj");
    add_root(tree, "out", ROOT_IGNORED);
    expect(tree,
           "mkdir p/obj node_modules artifacts; touch p/bin/net/A.dll p/obj/a node_modules/a "
           "artifacts/a .git/a out/a p/.A.cs.swp bin/tool",
           "bin/tool(bin)");
    add_root(tree, "p/bin/net", ROOT_BINARIES);
    expect(tree, "echo 1 >p/bin/net/A.dll; touch p/bin/net/notes", "p/bin/net/A.dll");
    expect(tree, "rm -r p/bin", "p/bin/net/A.dll");
    expect(tree, "mkdir -p p/bin/net; touch p/bin/net/A.dll", "p/bin/net/A.dll(p/bin)");
    add_root(tree, ".git/a", ROOT_SOURCES);
    expect(tree, "echo 1 >.git/a; touch .git/b", ".git/a");
    finish(tree);
}

static void test_an_overflow_loses_no_save(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/sys/fs/inotify/max_queued_events", &text, NULL, NULL);
    int64_t most = text != NULL ? g_ascii_strtoll(text, NULL, 10) : 0;
    if (most == 0 || most > 100000) {
        g_test_skip("the queue of inotify is too long to fill");
        return;
    }
    Tree *tree = watch_after("echo 1 >a; touch 0.log 1.log");
    for (int64_t i = 0; i <= most; i++)
        g_assert_cmpint(fclose(fopen(i % 2 == 0 ? "0.log" : "1.log", "a")), ==, 0);
    expect(tree, "echo 2 >a", "a");
    finish(tree);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tree/saves", test_saves);
    g_test_add_func("/tree/folders", test_folders);
    g_test_add_func("/tree/what-is-ignored", test_what_is_ignored);
    g_test_add_func("/tree/overflow", test_an_overflow_loses_no_save);
    return g_test_run();
}
