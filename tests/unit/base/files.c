#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each test runs inside a new folder that holds real/deep/ and a link to it. */
typedef struct {
    char *previous;
    char *folder;
} Scratch;

static void set_up(Scratch *scratch, const void *data)
{
    g_autofree char *made = g_dir_make_tmp("lanes-files-XXXXXX", NULL);
    scratch->previous = g_get_current_dir();
    scratch->folder = path_resolve(made);
    g_assert_no_errno(chdir(scratch->folder));
    g_assert_true(folder_make("real/deep", NULL));
    g_assert_no_errno(symlink("real/deep", "link"));
}

static void tear_down(Scratch *scratch, const void *data)
{
    g_assert_no_errno(chdir(scratch->previous));
    tree_remove(scratch->folder);
    g_assert_false(g_file_test(scratch->folder, G_FILE_TEST_EXISTS));
    g_free(scratch->previous);
    g_free(scratch->folder);
}

static void test_copy(Scratch *scratch, const void *data)
{
    autofd int fd = open("from", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    g_assert_true(fd_write_all(fd, "ab\0cd", 5));
    g_assert_cmpint(lseek(fd, 1, SEEK_SET), ==, 1);
    g_assert_true(file_copy_from_fd(fd, "new/folder/to", NULL));
    g_autofree char *copy = NULL;
    size_t length;
    g_assert_true(g_file_get_contents("new/folder/to", &copy, &length, NULL));
    g_assert_cmpmem(copy, length, "b\0cd", 4);

    g_autoptr(GError) error = NULL;
    g_assert_false(file_copy_from_fd(fd, "from/to", &error));
    g_assert_error(error, LANES_ERROR, EXIT_SETUP);

    errno = EDOM;
    fd_close(&fd);
    g_assert_cmpint(errno, ==, EDOM);
    g_assert_cmpint(fd, ==, -1);
    g_assert_false(fd_write_all(fd, "a", 1));
}

static void test_remove_follows_no_link(Scratch *scratch, const void *data)
{
    g_assert_true(folder_make("tree/shut/inner", NULL));
    g_assert_no_errno(symlink("../real", "tree/out"));
    g_assert_no_errno(chmod("tree/shut", 0));
    tree_remove("tree");
    tree_remove("link");
    g_assert_false(g_file_test("tree", G_FILE_TEST_EXISTS));
    g_assert_true(g_file_test("real/deep", G_FILE_TEST_IS_DIR));
}

static void test_resolve(Scratch *scratch, const void *data)
{
    static const char *const cases[][2] = {
        {".", "."},
        {"link", "real/deep"},
        {"link/a//b/", "real/deep/a/b"},
        {"link/../missing", "real/missing"},
        {"missing/../link", "real/deep"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *resolved = path_resolve(cases[i][0]);
        g_assert_nonnull(path_inside(resolved, scratch->folder));
        g_autofree char *shown = path_for_display(resolved);
        g_assert_cmpstr(shown, ==, cases[i][1]);
    }
    g_autofree char *root = path_resolve("//..");
    g_autofree char *outside = path_for_display(root);
    g_assert_cmpstr(outside, ==, "/");
}

static void test_inside(void)
{
    g_assert_cmpstr(path_inside("/a/b/c", "/a"), ==, "b/c");
    g_assert_cmpstr(path_inside("/a", "/a"), ==, "");
    g_assert_cmpstr(path_inside("/a", "/"), ==, "a");
    g_assert_null(path_inside("/ab", "/a"));
    g_assert_null(path_inside("a", "/"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/files/copy", Scratch, NULL, set_up, test_copy, tear_down);
    g_test_add("/files/remove-follows-no-link", Scratch, NULL, set_up, test_remove_follows_no_link,
               tear_down);
    g_test_add("/files/resolve", Scratch, NULL, set_up, test_resolve, tear_down);
    g_test_add_func("/files/inside", test_inside);
    return g_test_run();
}
