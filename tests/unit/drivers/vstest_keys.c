#include "drivers/vstest_keys.h"
#include "base/collections.h"

#include "base/json.h"

#include <string.h>

static const char *pick(const char *const *choices, size_t count)
{
    return choices[g_test_rand_int_range(0, (int)count)];
}

/* Properties whose ids repeat with other descriptions, and texts that look like properties. */
static json_t *random_properties(void)
{
    static const char *const texts[] = {
        "A.b", "A_c",          "",
        "a b", "\"",           "}",
        "é",   "},\"Value\":", "{\"Key\":{\"Id\":\"A.b\"},\"Value\":"};
    json_t *properties = json_array();
    for (int left = g_test_rand_int_range(0, 8); left > 0; left--)
        json_array_append_new(properties, json_pack("{s:{s:s, s:s}, s:s}", "Key", "Id",
                                                    pick(texts, G_N_ELEMENTS(texts)), "Label",
                                                    pick(texts, G_N_ELEMENTS(texts)), "Value",
                                                    pick(texts, G_N_ELEMENTS(texts))));
    return properties;
}

static void assert_same_ids_and_values(const json_t *properties, const GString *shorter)
{
    g_autoptr(json_t) parsed = json_parse(shorter->str, shorter->len, NULL);
    g_assert_nonnull(parsed);
    g_assert_cmpuint(json_array_size(parsed), ==, json_array_size(properties));
    for (size_t i = 0; i < json_array_size(parsed); i++) {
        const json_t *ours = json_array_get(parsed, i), *theirs = json_array_get(properties, i);
        g_assert_cmpstr(json_get_string(ours, "Value"), ==, json_get_string(theirs, "Value"));
        g_assert_cmpstr(json_get_string(json_object_get(ours, "Key"), "Id"), ==,
                        json_get_string(json_object_get(theirs, "Key"), "Id"));
    }
}

static void test_restoring_undoes_shortening(void)
{
    size_t saved = 0;
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GHashTable) keys = table_by_text(g_free);
        g_autoptr(json_t) properties = random_properties();
        g_autofree char *json = json_dumps(properties, JSON_COMPACT);
        g_autoptr(GString) shorter = g_string_new(NULL), back = g_string_new(NULL);
        vstest_keys_shorten(keys, json, strlen(json), shorter);
        assert_same_ids_and_values(properties, shorter);
        vstest_keys_restore(keys, shorter->str, shorter->len, back);
        g_assert_cmpstr(back->str, ==, json);
        saved += back->len - shorter->len;
    }
    g_assert_cmpuint(saved, >, 0);
}

static void test_a_cut_message_is_not_read_past_its_end(void)
{
    static const char json[] = "{\"Key\":{\"Id\":\"A\",\"Label\":\"a\"},\"Value\":";
    g_autoptr(GHashTable) keys = table_by_text(g_free);
    for (size_t length = 1; length < strlen(json); length++) {
        g_autofree char *cut = g_memdup2(json, length);
        g_autoptr(GString) out = g_string_new(NULL);
        vstest_keys_shorten(keys, cut, length, out);
        g_assert_cmpmem(out->str, out->len, cut, length);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/vstest_keys/restoring-undoes-shortening", test_restoring_undoes_shortening);
    g_test_add_func("/vstest_keys/cut-message", test_a_cut_message_is_not_read_past_its_end);
    return g_test_run();
}
