#include "formats/metadata/code.h"

#include <string.h>

/* The program that the build compiles for Microsoft's merger of coverage. */
static GBytes *read_sample(void)
{
    char *bytes;
    size_t length;
    g_assert_true(g_file_get_contents(g_getenv("SAMPLE_ASSEMBLY"), &bytes, &length, NULL));
    return g_bytes_new_take(bytes, length);
}

static uint64_t digest_all(Code *code)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (PartKind kind = 0; kind < PART_KINDS; kind++) {
        for (uint32_t row = 1; row <= code_count(code, kind); row++) {
            const GArray *mentions = code_mentions(code, kind, row);
            for (size_t i = 0; i < mentions->len; i++)
                g_assert_cmpuint(g_array_index(mentions, uint32_t, i), <=,
                                 code_count(code, PART_TYPE));
            g_free(code_name(code, kind, row));
            if (kind == PART_METHOD && code_reflection(code, row) == 0)
                code_add_variable_names(code, row, names);
        }
    }
    return code_summary(code, SUMMARY_WHOLE);
}

static void test_keys(void)
{
    g_autoptr(GBytes) bytes = read_sample();
    g_autoptr(Code) code = code_read(bytes, "/nowhere");
    g_assert_true(code_has_distinct_keys(code) && !code_is_precompiled(code));
    g_assert_cmpuint(code_count(code, PART_METHOD), >, 0);
    for (uint32_t row = 1; row <= code_count(code, PART_METHOD); row++)
        g_assert_cmpuint(code_find(code, PART_METHOD, code_key(code, PART_METHOD, row)), ==, row);
    g_assert_cmpuint(code_find_type(code, "<Module>"), ==, 1);
}

/* Whatever is done to the file, a digest of a part never changes without that of the whole. */
static void test_mutations(void)
{
    g_autoptr(GBytes) original = read_sample();
    g_autoptr(Code) first = code_read(original, "/nowhere");
    uint64_t whole = digest_all(first);
    int changed = 0;
    for (int round = 0; round < 1500; round++) {
        g_autoptr(GByteArray) bytes = g_bytes_unref_to_array(g_bytes_ref(original));
        bytes->data[g_test_rand_int_range(0, (int)bytes->len)] ^= g_test_rand_int_range(1, 256);
        g_autoptr(GBytes) damaged = g_bytes_new(bytes->data, bytes->len);
        g_autoptr(Code) code = code_read(damaged, "/nowhere");
        bool differs = code == NULL || digest_all(code) != whole;
        changed += differs;
        for (uint32_t row = 1; !differs && row <= code_count(code, PART_METHOD); row++)
            g_assert_cmpuint(code_digest(code, PART_METHOD, row), ==,
                             code_digest(first, PART_METHOD, row));
    }
    g_assert_cmpint(changed, >, 300);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/code/keys", test_keys);
    g_test_add_func("/code/mutations", test_mutations);
    return g_test_run();
}
