#include "base/json.h"
#include "base/json_message.h"

#include <string.h>

static void test_host_gets_its_own_spelling_back(void)
{
    static const char *const pieces[] = {"a",       "u0000",   "\\\\",    "\\\"",
                                         "\\n",     "\\u0000", "\\u001F", "\\u00E9",
                                         "\\uD83D", "\\uDE00", "\\uD800", "\\uDFFF"};
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) word = g_string_new(NULL);
        for (int left = g_test_rand_int_range(0, 7); left > 0; left--)
            g_string_append(word, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
        g_autofree char *document = g_strdup_printf("{\"%s\":[\"%s\"]}", word->str, word->str);
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) value = json_parse(document, strlen(document), &error);
        g_assert_no_error(error);
        g_autoptr(GString) out = g_string_new(NULL);
        json_append_for_host(out, value);
        g_assert_cmpstr(out->str, ==, document);
    }
}

static void append_string(GString *document)
{
    static const char *const pieces[] = {
        "7",       "\\\\",           "\\\"", "\\n",   ":",  "\\u0000",    "\\u00E9",
        "\\uD83D", "\\uDBFF\\uDFFF", "é",    "\\u12", "\"", "\U0010FFFF", "\x01"};
    g_string_append_c(document, '"');
    int kinds = g_test_rand_bit() ? 8 : G_N_ELEMENTS(pieces);
    for (int left = g_test_rand_int_range(0, 5); left > 0; left--) {
        g_string_append(document, pieces[g_test_rand_int_range(0, kinds)]);
        for (int plain = g_test_rand_int_range(-60, 90); plain > 0; plain--)
            g_string_append_c(document, "abcdef01 "[g_test_rand_int_range(0, 9)]);
    }
    g_string_append_c(document, '"');
}

static void test_a_message_reads_as_any_document(void)
{
    int valid = 0;
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) document = g_string_new("[{");
        for (const char *after = ":,:,:}"; *after != '\0'; after++) {
            append_string(document);
            g_string_append_c(document, *after);
        }
        g_string_append_c(document, ']');
        size_t length = round % 10 > 0 ? document->len : document->len * round / 3000;
        g_autofree char *bytes = g_memdup2(document->str, MAX(length, 1));
        g_autoptr(json_t) expected = json_parse(bytes, length, NULL);
        g_autoptr(json_t) message = json_parse_message(bytes, length);
        g_assert_true(expected == NULL ? message == NULL : json_equal(expected, message));
        valid += expected != NULL;
    }
    g_assert_cmpint(valid, >, 500);
}

static void test_substitutes(void)
{
    static const char document[] = "{\"s\":\"\\u0000\\ud800x\\ud83d\\ude00\"}";
    g_autoptr(json_t) value = json_parse(document, strlen(document), NULL);
    g_assert_cmpstr(json_get_string(value, "s"), ==, "\U0010F7FD\U0010F7FEx😀");
}

static void test_cut_documents_are_errors(void)
{
    static const char document[] = "[\"\\u0000\\\\\\uD83D\\uDE00\\uD800\"]";
    for (size_t length = 0; length < strlen(document); length++) {
        g_autofree char *cut = g_memdup2(document, MAX(length, 1));
        g_autoptr(GError) error = NULL;
        g_assert_null(json_parse(cut, length, &error));
        g_assert_error(error, LANES_ERROR, EXIT_SETUP);
    }
}

static void test_members(void)
{
    g_autoptr(json_t) object =
        json_pack("{sosisbso}", "s", json_text("a\xFF"), "i", 7, "b", true, "n", json_text(NULL));
    g_assert_cmpstr(json_get_string(object, "s"), ==, "a\uFFFD");
    g_assert_cmpint(json_get_integer(object, "i"), ==, 7);
    g_assert_true(json_get_bool(object, "b"));
    g_assert_null(json_get_string(object, "n"));
    g_assert_cmpint(json_get_integer(object, "s"), ==, 0);
    g_assert_false(json_get_bool(NULL, "b"));
}

static void test_configuration(void)
{
    g_autoptr(json_t) object = json_pack("{s:{s:f, s:b}}", "Outer", "N", 0.1, "on", true);
    g_autofree char *number = json_scalar_text(json_find_any_case(object, "outer/n"));
    g_autofree char *flag = json_scalar_text(json_find_any_case(object, "OUTER/On"));
    g_assert_cmpstr(number, ==, "0.1");
    g_assert_cmpstr(flag, ==, "True");
    g_assert_null(json_find_any_case(object, "outer/n/deeper"));
}

static void test_errors_quote_nothing(void)
{
    const char *text = "{\"key\" \"hunter2\"}";
    g_autoptr(GError) error = NULL;
    g_assert_null(json_parse(text, strlen(text), &error));
    g_assert_null(strstr(error->message, "hunter2"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/json/host-gets-its-own-spelling-back", test_host_gets_its_own_spelling_back);
    g_test_add_func("/json/a-message-reads-as-any-document", test_a_message_reads_as_any_document);
    g_test_add_func("/json/substitutes", test_substitutes);
    g_test_add_func("/json/cut-documents-are-errors", test_cut_documents_are_errors);
    g_test_add_func("/json/members", test_members);
    g_test_add_func("/json/configuration", test_configuration);
    g_test_add_func("/json/errors-quote-nothing", test_errors_quote_nothing);
    return g_test_run();
}
