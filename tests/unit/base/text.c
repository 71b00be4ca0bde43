#include "base/text.h"

#include <string.h>

static void assert_made(char *made, const char *expected)
{
    g_assert_cmpstr(made, ==, expected);
    g_free(made);
}

static void test_printable(void)
{
    assert_made(text_printable("a\tb\r\nc\r", TEXT_LINE), "a\\u0009b\\u000D\\u000Ac\\u000D");
    assert_made(text_printable("a\tb\r\nc\r", TEXT_BLOCK), "a\tb\nc\\u000D");
    assert_made(text_printable("\x1B\x7F\xC2\x9B\uFFFF", TEXT_LINE),
                "\\u001B\\u007F\\u009B\\uFFFF");
    assert_made(text_printable("\U0010F7FD\U0010F7FE\U0010FFFD", TEXT_LINE),
                "\\u0000\\uD800\\uDFFF");
    assert_made(text_printable("é😀\xFF", TEXT_LINE), "é😀\uFFFD");
}

static void fill_with_bytes(char *bytes, int size)
{
    int length = g_test_rand_int_range(0, size);
    for (int i = 0; i < length; i++)
        bytes[i] = (char)g_test_rand_int_range(1, 256);
    bytes[length] = '\0';
}

static void test_any_bytes_become_printable(void)
{
    for (int round = 0; round < 2000; round++) {
        char bytes[24];
        fill_with_bytes(bytes, sizeof bytes);
        g_autofree char *line = text_printable(bytes, TEXT_LINE);
        g_assert_true(g_utf8_validate(line, -1, NULL));
        for (const char *at = line; *at != '\0'; at = g_utf8_next_char(at))
            g_assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
        assert_made(text_printable(line, TEXT_LINE), line);
    }
}

static void test_nearest(void)
{
    static const char *const words[] = {"sitting", "mitten", "KITTENS", NULL};
    size_t distance;
    g_assert_cmpstr(text_nearest("kittens", words, &distance), ==, "KITTENS");
    g_assert_cmpuint(distance, ==, 0);
    g_assert_cmpstr(text_nearest("kitten", words, &distance), ==, "mitten");
    g_assert_cmpuint(distance, ==, 1);
    g_assert_cmpstr(text_nearest("", words, &distance), ==, "mitten");
    g_assert_cmpuint(distance, ==, 6);
    g_assert_null(text_nearest("kitten", words + 3, NULL));
}

static void test_duration(void)
{
    assert_made(text_duration(0), "0 ms");
    assert_made(text_duration(999499), "999 ms");
    assert_made(text_duration(999500), "1.0 s");
    assert_made(text_duration(59949999), "59.9 s");
    assert_made(text_duration(59950000), "1m00s");
    assert_made(text_duration(3599500000), "1h00m");
    assert_made(text_duration(3720000000), "1h02m");
}

static void test_shell_word(void)
{
    assert_made(text_shell_word("Name=A.B"), "Name=A.B");
    assert_made(text_shell_word("~A"), "'~A'");
    for (int round = 0; round < 2000; round++) {
        char word[6];
        fill_with_bytes(word, sizeof word);
        g_autofree char *quoted = text_shell_word(word);
        g_auto(GStrv) words = NULL;
        g_assert_true(g_shell_parse_argv(quoted, NULL, &words, NULL));
        g_assert_cmpstr(words[0], ==, word);
        g_assert_null(words[1]);
    }
}

static void test_skip_ascii(void)
{
    for (int byte = 0; byte <= UCHAR_MAX; byte++) {
        int length = g_test_rand_int_range(1, 70), place = g_test_rand_int_range(0, length);
        /* With no NUL after it, so that the sanitizer sees a read past the end. */
        g_autofree char *text = memset(g_malloc(length), 'a', length);
        text[place] = (char)byte;
        bool stops = byte < ' ' || byte > 0x7F || byte == '<' || byte == '&';
        g_assert_cmpint(text_skip_ascii(text, text + length, '<', '&') - text, ==,
                        stops ? place : length);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/printable", test_printable);
    g_test_add_func("/text/any-bytes-become-printable", test_any_bytes_become_printable);
    g_test_add_func("/text/skip-ascii", test_skip_ascii);
    g_test_add_func("/text/nearest", test_nearest);
    g_test_add_func("/text/duration", test_duration);
    g_test_add_func("/text/shell-word", test_shell_word);
    return g_test_run();
}
