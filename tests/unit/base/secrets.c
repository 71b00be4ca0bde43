#include "base/secrets.h"

#include <string.h>

static void check(char *(*hide)(const char *), const char *text, const char *expected)
{
    g_autofree char *shown = hide(text);
    g_assert_cmpstr(shown, ==, expected);
}

static void test_mask(void)
{
    check(secrets_mask, "Shop.sln", "Shop.sln");
    check(secrets_mask, "A=b=c", "A=***");
    check(secrets_mask, "redis://u:p=w@d@host/0", "redis://***@host/0");
    check(secrets_mask, "https://host/?token=x", "https://host/?token=***");
    check(secrets_mask, "A=https://u:p@host", "A=***");
}

static void test_scrub(void)
{
    static const char *const given[] = {
        "1", "True", "/usr", "pw12", "long-secret", "secret-tail", "first line\nsecond line"};
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++)
        secrets_add(given[i]);
    check(secrets_scrub, "CS1002 True /usr pw123", "CS1002 True /usr pw123");
    check(secrets_scrub, "'pw12' xlong-secretx", "'***' x***x");
    check(secrets_scrub, "long-secret-tail.", "***.");
    check(secrets_scrub, "> second line\r\n", "> ***\r\n");
    check(secrets_scrub, "at https://me:p@ss@feed/x, a@b", "at https://***@feed/x, a@b");
}

static void test_scrub_any_bytes(void)
{
    static const char *const pieces[] = {"planted-value", "://", "@", "planted"};
    secrets_add("planted-value");
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) bytes = g_string_new(NULL);
        for (int i = g_test_rand_int_range(0, 12); i > 0; i--)
            if (g_test_rand_bit())
                g_string_append_c(bytes, (char)g_test_rand_int_range(0, 256));
            else
                g_string_append(bytes, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
        secrets_scrub_bytes(bytes);
        g_assert_null(memmem(bytes->str, bytes->len, "planted-value", strlen("planted-value")));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/secrets/mask", test_mask);
    g_test_add_func("/secrets/scrub", test_scrub);
    g_test_add_func("/secrets/scrub-any-bytes", test_scrub_any_bytes);
    return g_test_run();
}
