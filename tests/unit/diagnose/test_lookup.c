#include "diagnose/test_lookup.h"

#include "../formats/sample_tests.h"
#include "base/collections.h"

static Target find(const char *word, const GPtrArray *tests, const PastTest *recorded)
{
    Target target;
    g_autoptr(GError) error = NULL;
    test_lookup_find(word, tests, (LookupHints){.recorded = recorded}, &target, &error);
    g_assert_no_error(error);
    return target;
}

/* Names are made of few pieces, so that many are parts of others, or look like them in print. */
static void test_a_spelled_name_finds_its_own_test(void)
{
    static const char *const pieces[] = {"a",  "A", ".", "-", "\n", "\\u000A", "\\u005Cu",
                                         "\\", "u", "(", "é", " ",  "::",      "one"};
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(Suite) one = suite_new("one", PROTOCOL_COMMAND);
    g_autoptr(Suite) two = suite_new("two", PROTOCOL_COMMAND);
    g_autoptr(GPtrArray) tests = sample_list();
    g_autoptr(GHashTable) seen = table_by_text(NULL);
    while (tests->len < 200) {
        GString *name = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 1, 4); left > 0; left--)
            g_string_append(name, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        for (size_t i = 0; i < 2 && !g_hash_table_contains(seen, name->str); i++) {
            Test *test = test_new(i == 0 ? one : two);
            test->class_name = g_strdup(test->suite->name);
            test->name = g_strdup(name->str);
            test->method = g_strdup(name->str);
            g_ptr_array_add(tests, test);
        }
        g_hash_table_add(seen, g_string_free(name, false));
    }
    for (EACH(const Test, test, tests)) {
        g_autofree char *spelled = target_spell(test->name);
        g_autofree char *word = g_strconcat(test->suite->label, SUITE_SEPARATOR, spelled, NULL);
        g_auto(Target) target = find(word, tests, NULL);
        g_assert_cmpuint(target.tests->len, ==, 1);
        g_assert_true(target.tests->pdata[0] == test && !target.is_row);
    }
}

static void expect_row(const char *word, const GPtrArray *tests, const PastTest *recorded,
                       const Test *test, const char *name)
{
    g_auto(Target) target = find(word, tests, recorded);
    g_assert_true(target.is_row && target.tests->pdata[0] == test);
    g_assert_true(target_takes(&target, name));
    g_assert_false(target_takes(&target, test->name));
}

static void test_rows_that_discovery_lacks(void)
{
    g_autoptr(GPtrArray) tests = sample_list();
    const Test *late = sample_add(tests, FRAMEWORK_XUNIT2, "Shop.Cart", "Adds");
    const Test *fixed = sample_add(tests, FRAMEWORK_XUNIT2, "Shop.Cart", "Drops(1)");
    Test *changing = sample_add(tests, FRAMEWORK_NUNIT, "Shop.Till(2)", "Pays(8f3a)");
    changing->has_live_data = true;
    expect_row("Shop.Cart.Adds(a: \"(\\u000A\")", tests, NULL, late, "Shop.Cart.Adds(a: \"(\n\")");
    expect_row("Cart.Adds<Int32>(\\u005Cu0001)", tests, NULL, late,
               "Shop.Cart.Adds<Int32>(\\u0001)");
    expect_row("Shop.Till(2).Pays(77c1)", tests, NULL, changing, "Shop.Till(2).Pays(77c1)");
    PastTest recorded = {
        .class_name = fixed->class_name, .method = fixed->method, .name = (char *)"Shop.Cart.Drop"};
    expect_row(recorded.name, tests, &recorded, fixed, recorded.name);

    g_auto(Target) none = {0};
    g_assert_false(test_lookup_find("Shop.Cart.Drops(2)", tests, (LookupHints){0}, &none, NULL));
}

static void test_namesakes_go_together(void)
{
    g_autoptr(GPtrArray) tests = sample_list();
    const Test *first = sample_add(tests, FRAMEWORK_XUNIT2, "Cart", "Adds");
    Test *second = sample_add(tests, FRAMEWORK_XUNIT2, "Cart", "Drops");
    g_free(second->name);
    second->name = g_strdup(first->name);
    g_auto(Target) target = find("::Cart.Adds", tests, NULL);
    g_assert_cmpuint(target.tests->len, ==, 2);
    g_assert_cmpstr(target.name, ==, first->name);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/test-lookup/spelled", test_a_spelled_name_finds_its_own_test);
    g_test_add_func("/test-lookup/rows", test_rows_that_discovery_lacks);
    g_test_add_func("/test-lookup/namesakes", test_namesakes_go_together);
    return g_test_run();
}
