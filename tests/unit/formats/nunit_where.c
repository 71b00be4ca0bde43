#include "formats/filter/nunit_where.h"

#include "sample_tests.h"

static void test_grammar(void)
{
    g_autoptr(GPtrArray) tests = sample_list();
    test_add_trait(sample_add(tests, FRAMEWORK_NUNIT, "Shop.Foo", "Row(1)"), "Category", "Fast");
    test_add_trait(sample_add(tests, FRAMEWORK_NUNIT, "Shop.Foo", "Row(\"a\")"), "notes", "A b");
    sample_add(tests, FRAMEWORK_NUNIT, "Shop.Web.FooBar(1.5)", "Plain");
    static const char *const cases[][2] = {
        {"cat == Fast", "x.."},
        {"cat=fast", "..."},
        {"\n  cat != Fast\n", ".xx"},
        {"test == Shop", "xxx"},
        {"test == Shop.Foo", "xx."},
        {"test != Shop.Foo.Row", "..x"},
        {"test == 'Shop.Web.FooBar(1.5)'", "..x"},
        {"test == \"Shop.Foo.Row(\\\"a\\\")\"", ".x."},
        {"name == 'Row(1)' or name == FooBar", "x.x"},
        {"class == Shop.Web.FooBar", "..x"},
        {"method == Row", "xx."},
        {"namespace == Shop", "xx."},
        {"class =~ /Foo$/", "xx."},
        {"test !~ '\\\\(\\\\d\\\\)'", ".xx"},
        {"notes == 'A b'", ".x."},
        {"method == Plain || method == Row && cat == Fast", "x.x"},
        {"(method == Plain OR method == Row) and cat == Fast", "x.."},
        {"!(cat == Fast | method == Plain)", ".x."},
        {"not cat == Fast & method == Row", ".x."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Query) where = nunit_where_parse(cases[i][0], &error);
        g_assert_no_error(error);
        assert_selects(query_matches, where, tests, cases[i][1], cases[i][1]);
    }
}

static void test_errors(void)
{
    g_autofree char *deep = g_strnfill(100000, '!');
    const char *const cases[][2] = {
        {"Fast", "expected ==, !=, =~ or !~"},
        {"cat ==", "expected a value"},
        {"cat == A B", "put quotes around"},
        {"cat == 'A\\", "at character 8: the value lacks its closing '"},
        {"cat == A and", "expected a term"},
        {"test =~ '('", "at character 9"},
        {"id == 0-1001", "use test == NAME"},
        {deep, "levels deep"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(nunit_where_parse(cases[i][0], &error));
        g_assert_error(error, LANES_ERROR, EXIT_USAGE);
        assert_holds(error->message, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/nunit-where/grammar", test_grammar);
    g_test_add_func("/nunit-where/errors", test_errors);
    return g_test_run();
}
