#include "queue/url.h"

#include <string.h>

static void test_parts(void)
{
    static const char *const cases[][2] = {
        {"redis://h", "h 6379 - - - lanes:"},
        {" valkey://[::1]:7000/3/ ", "::1 7000 - - 3 lanes:"},
        {"redis://:p%40w@h/shop/ci/", "h 6379 - p@w - lanes:shop/ci:"},
        {"redis://ann:p@/#?%w@h:1/0/x", "h 1 ann p@/#?%w 0 lanes:x:"},
        {"redis://word@h/2x", "h 6379 - word - lanes:2x:"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(QueueUrl) url = queue_url_parse(cases[i][0], NULL);
        g_autofree char *parts = g_strdup_printf(
            "%s %d %s %s %s %s", url->host, url->port, url->user != NULL ? url->user : "-",
            url->password != NULL ? url->password : "-",
            url->database != NULL ? url->database : "-", url->prefix);
        g_assert_cmpstr(parts, ==, cases[i][1]);
    }
}

static void test_nothing_shown_has_the_password(void)
{
    static const char *const pieces[] = {"redis://", "rediss://", "http://", "h", ":", "/", "?",
                                         "#",        "@",         "%",       "[", "7", " "};
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) text = g_string_new(pieces[g_test_rand_int_range(0, 4)]);
        for (int part = 0; part < 2; part++) {
            g_string_append(text, part == 0 ? ":SECRET" : "@");
            for (int left = g_test_rand_int_range(0, 4); left > 0; left--)
                g_string_append(text, pieces[g_test_rand_int_range(3, G_N_ELEMENTS(pieces))]);
        }
        g_autoptr(GError) error = NULL;
        g_autoptr(QueueUrl) url = queue_url_parse(text->str, &error);
        g_assert_null(strstr(url != NULL ? url->shown : error->message, "SECRET"));
        g_assert_true(url == NULL || queue_url_is_given_away(url, text->str));
    }
}

static void test_only_its_own_uses_give_it_away(void)
{
    g_autoptr(QueueUrl) url = queue_url_parse("redis://:bin@h", NULL);
    g_assert_true(queue_url_is_given_away(url, "bin"));
    g_assert_true(queue_url_is_given_away(url, "h:6379,password=bin,ssl=false"));
    g_assert_false(queue_url_is_given_away(url, "/usr/bin:/bin"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/url/parts", test_parts);
    g_test_add_func("/url/nothing-shown-has-the-password", test_nothing_shown_has_the_password);
    g_test_add_func("/url/only-its-own-uses-give-it-away", test_only_its_own_uses_give_it_away);
    return g_test_run();
}
