#include "base/excerpt.h"

#include <string.h>

static void check(const char *text, size_t limit, const char *expected)
{
    g_autofree char *kept = excerpt_of(text, limit);
    g_assert_cmpstr(kept, ==, expected);
}

static void test_limits(void)
{
    check(NULL, 4, NULL);
    check("", 4, NULL);
    check("abcd", 4, "abcd");
    check("abcde", 5, "abcde");
    check("abcdef", 4, "ab\n[lanes left out 2 bytes here]\nef");
    check("abc", 0, "\n[lanes left out 3 bytes here]\n");
}

static void test_characters_stay_whole(void)
{
    check("a😀b", 6, "a😀b");
    check("a😀😀😀b", 8, "a\n[lanes left out 12 bytes here]\nb");
    check("😀😀😀", 8, "😀\n[lanes left out 4 bytes here]\n😀");
    check("ééééé", 6, "é\n[lanes left out 6 bytes here]\né");
}

static void test_binary(void)
{
    g_autoptr(Excerpt) excerpt = excerpt_new(16);
    excerpt_append(excerpt, "a\0b\xFFz", 5);
    g_autofree char *text = excerpt_text(excerpt);
    g_autofree char *tail = excerpt_tail(excerpt, 2);
    g_assert_cmpstr(text, ==, "a\uFFFDb\uFFFDz");
    g_assert_cmpstr(tail, ==, "\uFFFDz");
}

static void check_against_stream(const Excerpt *excerpt, const GString *all, size_t limit)
{
    bool whole = all->len <= limit;
    size_t half = limit / 2;
    g_assert_cmpint(excerpt_is_whole(excerpt), ==, whole);
    g_autofree char *expected =
        whole ? g_strdup(all->len > 0 ? all->str : NULL)
              : g_strdup_printf("%.*s\n[lanes left out %zu bytes here]\n%s", (int)(limit - half),
                                all->str, all->len - limit, all->str + all->len - half);
    g_autofree char *text = excerpt_text(excerpt);
    g_assert_cmpstr(text, ==, expected);

    size_t asked = g_test_rand_int_range(0, 50);
    g_autofree char *tail = excerpt_tail(excerpt, asked);
    g_assert_cmpstr(tail, ==, all->str + all->len - MIN(asked, whole ? all->len : half));
}

static void test_any_chunks(void)
{
    for (int round = 0; round < 1000; round++) {
        size_t limit = g_test_rand_int_range(0, 40);
        g_autoptr(Excerpt) excerpt = excerpt_new(limit);
        g_autoptr(GString) all = g_string_new(NULL);
        for (int chunk = 0; chunk < 15; chunk++) {
            size_t start = all->len;
            for (int left = g_test_rand_int_range(0, round % 2 ? 6 : 50); left > 0; left--)
                g_string_append_c(all, (char)g_test_rand_int_range('a', 'z'));
            excerpt_append(excerpt, all->str + start, all->len - start);
            check_against_stream(excerpt, all, limit);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/excerpt/limits", test_limits);
    g_test_add_func("/excerpt/characters-stay-whole", test_characters_stay_whole);
    g_test_add_func("/excerpt/binary", test_binary);
    g_test_add_func("/excerpt/any-chunks", test_any_chunks);
    return g_test_run();
}
