#include "project/fingerprint.h"

#include "tree.h"

#include <unistd.h>

static void test_what_is_covered(Tree *tree, const void *unused)
{
    static const struct {
        const char *path;
        bool as_code, as_data;
    } files[] = {
        {"out/Shop.dll", true, true},          {"out/runtimes/linux/libe.so.1", true, true},
        {"out/Shop.deps.json", true, true},    {"out/appsettings.json", false, true},
        {"out/run.log", false, false},         {"out/.hidden/Old.dll", false, false},
        {"out/results/Kept.dll", false, false}};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(files); i++) {
        const char *path = files[i / 2].path;
        bool with_data = i % 2 == 1;
        write_file(path, "old");
        g_autoptr(Fingerprint) fingerprint = fingerprint_take("out", with_data, "out/results");
        g_assert_cmpint(unlink(path), ==, 0);
        g_autoptr(GPtrArray) changed = g_ptr_array_new();
        fingerprint_compare(fingerprint, changed);
        fingerprint_compare(fingerprint, changed);
        g_test_message("%s", path);
        g_assert_cmpuint(changed->len, ==, with_data ? files[i / 2].as_data : files[i / 2].as_code);
    }
}

static void test_only_bytes_count(Tree *tree, const void *unused)
{
    write_file("Shop.dll", "old");
    g_autoptr(Fingerprint) fingerprint = fingerprint_take(".", true, NULL);
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    g_assert_true(g_file_set_contents("Shop.dll", "old", -1, NULL));
    write_file("Added.dll", "new");
    fingerprint_compare(fingerprint, changed);
    g_assert_cmpuint(changed->len, ==, 0);

    g_assert_true(g_file_set_contents("Shop.dll", "new", -1, NULL));
    fingerprint_compare(fingerprint, changed);
    g_assert_cmpuint(changed->len, ==, 1);
    g_assert_cmpstr(changed->pdata[0], ==, "./Shop.dll");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    tree_add_test("/fingerprint/what-is-covered", test_what_is_covered);
    tree_add_test("/fingerprint/only-bytes-count", test_only_bytes_count);
    return g_test_run();
}
