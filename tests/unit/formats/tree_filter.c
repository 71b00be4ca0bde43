#include "formats/filter/tree_filter.h"

#include "formats/names.h"
#include "sample_tests.h"

static void test_grammar(void)
{
    g_autoptr(GPtrArray) tests = sample_list();
    test_add_trait(sample_add(tests, FRAMEWORK_TUNIT, "Shop.Web.Foo", "Add(1)"), "Category",
                   "Fast");
    test_add_trait(sample_add(tests, FRAMEWORK_TUNIT, "Shop.Web.FooBar", "Add"), "Path", "a/b");
    sample_add(tests, FRAMEWORK_TUNIT, "Shop.Foo+Inner", "Star*");
    sample_add(tests, FRAMEWORK_TUNIT, "Bare", "Start");
    static const char *const cases[][2] = {
        {"/**", "xxxx"},
        {"/*/*/*/*", "xxxx"},
        {"/shop.tests/**", "xxxx"},
        {"/Other/**", "...."},
        {"/*/Shop/*/*", "..x."},
        {"/*/Shop*/**", "xxx."},
        {"/*/*/foo/*", "x..."},
        {"*/*/Foo/*/", "x..."},
        {"/*/*/Foo/*/Below", "x..."},
        {"/*/*/Foo+Inner/*", "..x."},
        {"/*/*/(Foo|Bare)/*", "x..x"},
        {"/*/*/(Foo)|(Bare)/*", "x..x"},
        {"/*/*/(Foo*)&(!*Bar)/*", "x.x."},
        {"/*/*/*/Star*", "..xx"},
        {"/*/*/*/Star\\*", "..x."},
        {"/*/*/*/*[Category=fast]", "x..."},
        {"/**[Category!=Fast]", ".xxx"},
        {"/*/*/*/Add[Cat*=*]", "x..."},
        {"/*/*/*/*[(Category=Fast)|(Path=a/b)]", "xx.."},
        {"/*/*/*/*[Category=Fast&Path=*]", "...."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Query) filter = tree_filter_parse(cases[i][0], &error);
        g_assert_no_error(error);
        assert_selects(query_matches, filter, tests, cases[i][0], cases[i][1]);
    }
}

static void test_errors(void)
{
    static const char *const cases[][2] = {
        {"", "end it with /**"},
        {"/*/*/Foo", "end it with /**"},
        {"/**/Foo", "at character 2: ** may only come last"},
        {"(/*/*/A/*)|(/*/*/B/*)", "not paths"},
        {"/*/*/(A|B/*", "closing parenthesis"},
        {"/*/*/*/Add(1)", "write a backslash"},
        {"/*/*/*/*[Fast]", "[Category=Fast]"},
        {"/*/*/*/*[A=B", "or ]"},
        {"/*/*/*/*[A=B][C=D]", "at character 14"},
        {"/*/*/*/A\\", "at character 10"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(tree_filter_parse(cases[i][0], &error));
        g_assert_error(error, LANES_ERROR, EXIT_USAGE);
        assert_holds(error->message, cases[i][1]);
    }
}

static void fill(char *word, int size, const char *letters)
{
    int length = g_test_rand_int_range(0, size);
    for (int i = 0; i < length; i++)
        word[i] = letters[g_test_rand_int_range(0, (int)strlen(letters))];
    word[length] = '\0';
}

static void test_wildcards_agree_with_glib(void)
{
    for (int round = 0; round < 5000; round++) {
        char text[8], pattern[6];
        fill(text, sizeof text, "ab");
        fill(pattern, sizeof pattern, "ab*");
        g_assert_cmpint(name_fits(text, pattern, '*'), ==, g_pattern_match_simple(pattern, text));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tree-filter/grammar", test_grammar);
    g_test_add_func("/tree-filter/errors", test_errors);
    g_test_add_func("/tree-filter/wildcards-agree-with-glib", test_wildcards_agree_with_glib);
    return g_test_run();
}
