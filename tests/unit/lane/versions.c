#include "lane/files/versions.h"

#include "base/collections.h"

#include <string.h>

static GBytes *bytes_of(const char *text)
{
    return text != NULL ? g_bytes_new(text, strlen(text)) : NULL;
}

/* A letter for each version's fate, and then what the real path holds. */
static char *outcome_of(const char *path, const char *real, bool is_changed,
                        const char *const *texts)
{
    g_autoptr(GBytes) real_bytes = bytes_of(real);
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (const char *const *text = texts; *text != NULL; text++)
        g_ptr_array_add(contents, bytes_of(*text));
    Versions versions = {path, real_bytes, is_changed, contents};
    g_autofree Fate *fates = g_new(Fate, contents->len);
    versions_decide(&versions, fates);
    GString *outcome = g_string_new(NULL);
    for (size_t i = 0; i < contents->len; i++)
        g_string_append_c(outcome, "dpjk"[fates[i]]);
    const char *placed = strchr(outcome->str, 'p');
    g_autoptr(GBytes) result =
        placed != NULL ? bytes_of(texts[placed - outcome->str]) : versions_join(&versions, fates);
    g_string_append_len(g_string_append_c(outcome, ' '), g_bytes_get_data(result, NULL),
                        (gssize)g_bytes_get_size(result));
    return g_string_free(outcome, false);
}

static void test_examples(void)
{
    static const struct {
        const char *path, *real;
        bool is_changed;
        const char *texts[4], *expected;
    } examples[] = {
        {"a.json", NULL, false, {"1"}, "p 1"},
        {"a.json", NULL, false, {"{}\n", "[]\n"}, "kp []\n"},
        {"a.json", NULL, false, {"1", "2", "1"}, "dkp 1"},
        {"a.json", "0", false, {"1", "0"}, "pd 1"},
        {"a.json", "0", false, {"0", "0"}, "dp 0"},
        {"a.json", "0", true, {"1", "0", "1"}, "ddk 0"},
        {"pid", NULL, false, {"1\n", "2\n"}, "kp 2\n"},
        {"ledger", "0\n", false, {"0\n1\n", "0\n", "0\n2\n"}, "jdj 0\n1\n2\n"},
        {"ledger", "0\n", true, {"0\n1\n", "0\n2\n"}, "kk 0\n"},
        {"ledger", "0\n", false, {"0\n1\n", "rewritten\n"}, "kp rewritten\n"},
        {"count", "1", false, {"12\n", "13\n"}, "kp 13\n"},
        {"a.txt", NULL, false, {"1\n", "", "2\n"}, "jdj 1\n2\n"},
        {"a.txt", NULL, false, {"1", "2"}, "kp 2"},
        {"a.txt", NULL, false, {"1\n", "1\n"}, "dp 1\n"},
        {"a.log", NULL, false, {"1\n", "1\n"}, "jj 1\n1\n"},
        {"a.log", NULL, false, {"\uFEFF1\n", "\uFEFF2\n"}, "jj \uFEFF1\n2\n"},
        {"a.csv", NULL, false, {"h\n1\n", "h\n2\n", "3\n"}, "jjj h\n1\n2\n3\n"},
        {"a.csv", "h\n", false, {"h\n1\n", "h\n2\n"}, "jj h\n1\n2\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *outcome = outcome_of(examples[i].path, examples[i].real,
                                              examples[i].is_changed, examples[i].texts);
        g_assert_cmpstr(outcome, ==, examples[i].expected);
    }
}

/* Lanes append lines of their own to one file, and now and then one rewrites it. */
static void check_history(GRand *random)
{
    const char *real = (const char *[]){NULL, "", "old\n", "old\nolder\n"}[g_rand_int(random) % 4];
    const char *start = real != NULL ? real : "";
    g_autoptr(GString) all = g_string_new(start);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    bool is_rewritten = false;
    int lanes = g_rand_int_range(random, 1, 7);
    for (int lane = 0; lane < lanes; lane++) {
        bool rewrites = g_rand_int(random) % 8 == 0;
        g_autoptr(GString) own = g_string_new(rewrites ? "" : start);
        for (int line = g_rand_int_range(random, 0, 4); line > 0; line--) {
            g_string_append_printf(own, "%d.%d\n", lane, line);
            g_string_append_printf(all, "%d.%d\n", lane, line);
        }
        g_strv_builder_add(builder, g_string_append(own, rewrites ? "end" : "")->str);
        is_rewritten |= rewrites;
    }
    g_auto(GStrv) texts = g_strv_builder_end(builder);
    g_autofree char *outcome = outcome_of("a.txt", real, false, (const char *const *)texts);
    const char *result = outcome + lanes + 1;
    if (!is_rewritten) {
        g_assert_cmpstr(result, ==, all->str);
        g_assert_null(memchr(outcome, 'k', lanes));
        return;
    }
    for (int lane = 0; lane < lanes; lane++) {
        bool is_there = g_strcmp0(texts[lane], real) == 0 || strcmp(texts[lane], result) == 0;
        for (int other = 0; other < lanes; other++)
            is_there |= outcome[other] == 'k' && strcmp(texts[other], texts[lane]) == 0;
        g_assert_true(is_there);
    }
}

static void test_nothing_is_lost_or_doubled(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    for (int history = 0; history < 5000; history++)
        check_history(random);
}

static void test_binaries(void)
{
    g_assert_true(version_is_barred_binary("/out/new/a.dll", "/out", true, false));
    g_assert_true(version_is_barred_binary("/tmp/sdk/liba.so.1", "/tmp", false, true));
    g_assert_true(version_is_barred_binary("/tmp/a.pdb", "/tmp", false, false));
    g_assert_false(version_is_barred_binary("/tmp/cache/a.dll", "/tmp", false, false));
    g_assert_false(version_is_barred_binary("/out/a.so.d/notes", "/out", true, true));
}

static void test_private_paths(void)
{
    for (const char *const *path = WORDS("/a/b", "/a/b/c", "/a/b-wal", "/a/b-shm", "/a/b-journal");
         *path != NULL; path++)
        g_assert_true(path_belongs_to(*path, "/a/b"));
    for (const char *const *path = WORDS("/a", "/a/bc", "/a/b-wall"); *path != NULL; path++)
        g_assert_false(path_belongs_to(*path, "/a/b"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/versions/examples", test_examples);
    g_test_add_func("/versions/nothing-is-lost-or-doubled", test_nothing_is_lost_or_doubled);
    g_test_add_func("/versions/binaries", test_binaries);
    g_test_add_func("/versions/private-paths", test_private_paths);
    return g_test_run();
}
