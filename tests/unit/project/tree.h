/* A temporary folder that a test fills, and works in. */
#pragma once
#include "base/files.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

typedef struct {
    char *root;
} Tree;

static inline void tree_set_up(Tree *tree, const void *unused)
{
    g_autofree char *folder = g_dir_make_tmp("lanes-test-XXXXXX", NULL);
    tree->root = path_resolve(folder);
    g_assert_cmpint(g_chdir(tree->root), ==, 0);
}

static inline void tree_tear_down(Tree *tree, const void *unused)
{
    g_assert_cmpint(g_chdir("/"), ==, 0);
    tree_remove(tree->root);
    g_free(tree->root);
}

static inline void tree_add_test(const char *name, void (*test)(Tree *, const void *))
{
    g_test_add(name, Tree, NULL, tree_set_up, test, tree_tear_down);
}

static inline void write_file(const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_true(folder_make(folder, NULL));
    autofd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    g_assert_cmpint(fd, >=, 0);
    g_assert_true(fd_write_all(fd, text, strlen(text)));
}

/* Writes FOLDER/NAME.dll holding `bytes`, and the files of a program that uses `packages`:
 * "Name/1.0" each, or "Name" for a project, separated by spaces. */
static inline void write_program(const char *stem, const char *bytes, const char *packages)
{
    g_autoptr(GString) libraries = g_string_new(NULL);
    g_autoptr(GString) targets = g_string_new(NULL);
    g_auto(GStrv) names = g_strsplit(packages, " ", -1);
    for (char **name = names; *name != NULL; name++) {
        if (strchr(*name, '/') != NULL) {
            g_string_append_printf(libraries, "'%s': {'type': 'package', 'path': 'p'},", *name);
            g_string_append_printf(targets, "'%s': {'runtime': {'lib/testhost.dll': {}}},", *name);
        } else {
            g_string_append_printf(libraries, "'%s/1': {'type': 'project'},", *name);
            g_string_append_printf(targets, "'%s/1': {'runtime': {'%s.dll': {}}},", *name, *name);
        }
    }
    g_autofree char *deps =
        g_strdup_printf("{'runtimeTarget': {'name': '.NETCoreApp,Version=v8.0'},"
                        " 'targets': {'.NETCoreApp,Version=v8.0': {%s}}, 'libraries': {%s}}",
                        targets->str, libraries->str);
    const char *files[][2] = {{".dll", bytes},
                              {".deps.json", g_strdelimit(deps, "'", '"')},
                              {".runtimeconfig.json", "{}"}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_strconcat(stem, files[i][0], NULL);
        write_file(path, files[i][1]);
    }
}

#define assert_failure(error, code, part)                                                          \
    G_STMT_START                                                                                   \
    {                                                                                              \
        g_assert_error(error, LANES_ERROR, code);                                                  \
        if (strstr((error)->message, part) == NULL)                                                \
            g_assert_cmpstr((error)->message, ==, part);                                           \
    }                                                                                              \
    G_STMT_END
