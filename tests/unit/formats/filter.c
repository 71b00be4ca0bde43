#include "formats/filter/filter.h"

#include "base/text.h"
#include "formats/filter/reach.h"
#include "sample_tests.h"

static void check(const GPtrArray *tests, const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Filter) filter = filter_parse(text, &error);
    g_assert_no_error(error);
    assert_selects(filter_matches, filter, tests, text, expected);
}

static void test_grammar(void)
{
    g_autoptr(GPtrArray) tests = sample_list();
    Test *add = sample_add(tests, FRAMEWORK_XUNIT2, "Shop.Cart", "Add");
    test_add_trait(add, "Category", "Fast");
    test_add_trait(add, "Category", "Db");
    test_add_trait(sample_add(tests, FRAMEWORK_XUNIT2, "Shop.Cart", "AddAll(n: 1)"), "TestCategory",
                   "Slow");
    test_add_trait(sample_add(tests, FRAMEWORK_XUNIT2, "Shop.Tax", "Größe"), "Priority", "1");
    static const char *const cases[][2] = {
        {"cart", "xx."},
        {"FullyQualifiedName=Shop.Cart.Add", "x.."},
        {"FullyQualifiedName=Shop.Cart", "..."},
        {" fullyqualifiedname = shop.cart.add | ( Priority = 1 ) ", "x.x"},
        {"FullyQualifiedName!~Cart", "..x"},
        {"Name=GRÖßE", "..x"},
        {"Name=GRÖSSE", "..."},
        {"Category=\u017Flow", "..."},
        {"DisplayName=Shop.Cart.AddAll\\(n: 1\\)", ".x."},
        {"ClassName=Shop.Tax|Id=id-0", "x.x"},
        {"TestCategory=fast|Category=slow", "xx."},
        {"Category=Fast&Category=Db", "x.."},
        {"Category!=Db", ".xx"},
        {"Category=None", "..x"},
        {"Category!=None", "xx."},
        {"Category~on", "..."},
        {"Owner=Ada", "..."},
        {"Owner!=Ada&Owner!~A", "xxx"},
        {"Tax|Cart&Category=Slow", ".xx"},
        {"(Tax|Cart)&Category=Slow", ".x."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check(tests, cases[i][0], cases[i][1]);
}

static void test_negations_by_dialect(void)
{
    static const struct {
        FilterDialect dialect;
        FrameworkId framework;
        const char *excluding, *keeping;
    } cases[] = {
        {DIALECT_XUNIT, FRAMEWORK_XUNIT2, "Category!=fast|displayname!~ADD",
         "TestCategory!=Fast&category!=Fast&Name!~Add&ClassName!~Cart"},
        {DIALECT_XUNIT, FRAMEWORK_XUNIT2, "category!=Slow&Category!=Fast",
         "Category!=Slow&category!=Fast"},
        {DIALECT_NUNIT, FRAMEWORK_NUNIT,
         "Category!=Fast|TestCategory!~Fa|Name!=Cart|FullyQualifiedName!~Add",
         "Category!=fast&testcategory!=Fast&Name!~add&ClassName!~Cart&DisplayName!~Add"},
        {DIALECT_MSTEST, FRAMEWORK_MSTEST, "testcategory!=fast|Name!~add|ClassName!~cart",
         "Category!=Fast&DisplayName!~Add&Name!=Add"},
        {DIALECT_MSTEST_WITH_CATEGORY, FRAMEWORK_MSTEST, "Category!=Fast", "Category=fast"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) tests = sample_list();
        Test *test = sample_add(tests, cases[i].framework, "Shop.Cart", "Add(1)");
        test_add_trait(test, "Category", "Fast");
        g_autoptr(Filter) excluding = filter_parse_as(cases[i].excluding, cases[i].dialect, NULL);
        g_autoptr(Filter) keeping = filter_parse_as(cases[i].keeping, cases[i].dialect, NULL);
        g_assert_false(filter_matches(excluding, test));
        g_assert_true(filter_matches(keeping, test));
    }
}

static void test_mstest_name(void)
{
    g_autoptr(GPtrArray) tests = sample_list();
    sample_add(tests, FRAMEWORK_MSTEST, "Shop.Cart", "Add(1)");
    sample_add(tests, FRAMEWORK_MSTEST, "Shop.Cart", "Add(2)");
    check(tests, "Name=Add", "xx");
    check(tests, "Name=Add\\(2\\)", ".x");
    check(tests, "Name=Cart", "..");
}

static void test_nunit_suites(void)
{
    g_autoptr(GPtrArray) tests = sample_list();
    sample_add(tests, FRAMEWORK_NUNIT, "Shop.Foo", "Row(1)");
    sample_add(tests, FRAMEWORK_NUNIT, "Shop.Foo", "Row(2)");
    sample_add(tests, FRAMEWORK_NUNIT, "Shop.FooBar(\"a.b\")", "Row(1.5)");
    sample_add(tests, FRAMEWORK_NUNIT, "Shop.Foo+Inner", "Plain");
    check(tests, "FullyQualifiedName=Shop", "xxxx");
    check(tests, "FullyQualifiedName=Shop.Foo", "xx..");
    check(tests, "FullyQualifiedName!=Shop.Foo.Row", "..xx");
    check(tests, "FullyQualifiedName=Shop.FooBar\\(\"a.b\"\\)", "..x.");
    check(tests, "Name=Row\\(2\\)|Name=FooBar", ".xx.");
}

static void test_errors(void)
{
    g_autofree char *deep = g_strnfill(100000, '(');
    const char *const cases[][2] = {
        {"", "at character 1: expected a name"},
        {"Name=Add(1)", "write a backslash before"},
        {"Name=Ädd(1)", "\n  Name=Ädd(1)\n          ^"},
        {"A|", "at character 3: expected a name"},
        {"A&&B", "at character 3"},
        {"Name= ", "expected a value"},
        {"A=B=C", "at character 4"},
        {"A!B", "expected = or ~"},
        {"(A", "closing parenthesis"},
        {"A)", "or the end"},
        {"A\\.B", "at character 2: this backslash escapes nothing"},
        {"A\\", "escapes nothing"},
        {"\x1B=(", "\\u001B=("},
        {"A\xFF", "not UTF-8"},
        {deep, "levels deep"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(filter_parse(cases[i][0], &error));
        g_assert_error(error, LANES_ERROR, EXIT_USAGE);
        assert_holds(error->message, cases[i][1]);
    }
}

/* Appends a random expression and returns the set of tests that it should select, where the bits
 * of a test's number are its categories. */
static uint32_t append_expression(GString *out, int depth)
{
    static const uint32_t with_category[] = {0xAAAA, 0xCCCC, 0xF0F0, 0xFF00};
    if (depth == 0 || g_test_rand_int_range(0, 4) == 0) {
        int category = g_test_rand_int_range(0, 4);
        bool negated = g_test_rand_bit();
        g_string_append_printf(out, "Category%s%cc%d", negated ? "!" : "",
                               g_test_rand_bit() ? '=' : '~', category);
        return negated ? ~with_category[category] : with_category[category];
    }
    bool is_any = g_test_rand_bit();
    g_string_append_c(out, '(');
    uint32_t set = append_expression(out, depth - 1);
    for (int more = g_test_rand_int_range(0, 3); more > 0; more--) {
        g_string_append_c(out, is_any ? '|' : '&');
        uint32_t operand = append_expression(out, depth - 1);
        set = is_any ? set | operand : set & operand;
    }
    g_string_append_c(out, ')');
    return set;
}

static void test_index_agrees_with_set_algebra(void)
{
    static const char *const categories[] = {"C0", "C1", "C2", "C3"};
    g_autoptr(GPtrArray) tests = sample_list();
    for (int number = 0; number < 16; number++) {
        Test *test = sample_add(tests, FRAMEWORK_XUNIT2, "A", "B");
        for (int bit = 0; bit < 4; bit++)
            if (number >> bit & 1)
                test_add_trait(test, "Category", categories[bit]);
    }
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        uint32_t set = append_expression(text, 4);
        g_autoptr(Filter) filter = filter_parse(text->str, NULL);
        for (size_t number = 0; number < tests->len; number++)
            g_assert_cmpint(filter_matches(filter, tests->pdata[number]), ==, set >> number & 1);
    }
}

static void test_for_test(void)
{
    g_autoptr(GPtrArray) tests = sample_list();
    sample_add(tests, FRAMEWORK_XUNIT2, "Shop.Cart", "Foo(n: 1)");
    sample_add(tests, FRAMEWORK_XUNIT2, "Shop.Cart", "FooBar");
    sample_add(tests, FRAMEWORK_NUNIT, "Shop.Tax", "Row(1)");
    sample_add(tests, FRAMEWORK_NUNIT, "Shop.Tax", "Row(2)");
    sample_add(tests, FRAMEWORK_NUNIT, "Shop.Box(1)", "Row(1)");
    sample_add(tests, FRAMEWORK_NUNIT, "Shop.Tax", "this & that (odd)");
    sample_add(tests, FRAMEWORK_NUNIT, "Shop.Tax", "bell\a\U0010F7FDrings");
    static const char *const expected[][2] = {
        {"FullyQualifiedName=Shop.Cart.Foo", "x......"},
        {"FullyQualifiedName=Shop.Cart.FooBar", ".x....."},
        {"FullyQualifiedName=Shop.Tax.Row", "..xx..."},
        {"FullyQualifiedName=Shop.Tax.Row", "..xx..."},
        {"ClassName=Shop.Box&Name=Row", "....x.."},
        {"ClassName=Shop.Tax&Name~this \\& that", ".....x."},
        {"ClassName=Shop.Tax&Name~bell&Name~rings", "......x"},
    };
    for (size_t i = 0; i < tests->len; i++) {
        g_autofree char *text = filter_for_test(tests->pdata[i]);
        g_assert_cmpstr(text, ==, expected[i][0]);
        check(tests, text, expected[i][1]);
    }
}

static char *random_name(void)
{
    static const char *const pieces[] = {
        "a", "B", ".",  " ", "(", ")",    "\\",     "&",          "|",         "=",
        "!", "~", "\t", "😀", "é", "\x1B", "\u00A0", "\U0010F7FD", "\U0010F800"};
    GString *name = g_string_new(NULL);
    for (int left = g_test_rand_int_range(0, 6); left > 0; left--)
        g_string_append(name, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
    return g_string_free(name, false);
}

static void test_for_any_name(void)
{
    g_autoptr(GPtrArray) tests = sample_list();
    for (int round = 0; round < 3000; round++) {
        g_autofree char *fixture = random_name();
        g_autofree char *row = random_name();
        Test *test = sample_add(tests, round % (FRAMEWORK_TUNIT + 1), fixture, row);
        g_autofree char *text = filter_for_test(test);
        g_autofree char *printable = text_printable(text, TEXT_LINE);
        g_assert_cmpstr(text, ==, printable);
        g_autoptr(Filter) filter = filter_parse(text, NULL);
        g_assert_true(filter != NULL && filter_matches(filter, test));
    }
}

static bool may_reach(const char *text, DeclaredTest test)
{
    g_autoptr(Filter) filter = filter_parse(text, NULL);
    return filter_may_reach(filter, test);
}

static void test_reach(void)
{
    DeclaredTest plain = {"Shop.Cart", "Add"}, with_rows = {"Shop.Cart", "Add", true};
    g_assert_true(may_reach("cart.a", plain));
    g_assert_false(may_reach("Tax", plain));
    g_assert_true(may_reach("Tax", with_rows));
    g_assert_false(may_reach("FullyQualifiedName=Shop.Tax.Add", with_rows));
    g_assert_true(may_reach("Tax|Category=Fast", plain));
    g_assert_false(may_reach("Tax&Category=Fast", plain));
    g_assert_true(may_reach("FullyQualifiedName!~Cart", plain));
}

#define ANY_OF(words) ((words)[g_test_rand_int_range(0, G_N_ELEMENTS(words))])

static void test_reach_covers_every_match(void)
{
    static const char *const classes[] = {"A", "A.b", "A.B+a", "Ab.a", "A(b)", "A.B(a.b)"};
    static const char *const rows[] = {"a", "B", "ab", "a(b)", "b(A.a)"};
    static const char *const properties[] = {"FullyQualifiedName", "ClassName", "Name"};
    static const char *const operators[] = {"=", "=", "~", "~", "!=", "!~"};
    static const char *const values[] = {"a",     "b",   "a.b",    "A.a",        "a.b.a",
                                         "a.b+a", "b+a", "Ab.a.b", "a\\(b\\).a", "\\(b"};
    int matched = 0, ruled_out = 0;
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GPtrArray) tests = sample_list();
        const Test *test =
            sample_add(tests, round % (FRAMEWORK_TUNIT + 1), ANY_OF(classes), ANY_OF(rows));
        g_autoptr(GString) text = g_string_new(NULL);
        for (int left = g_test_rand_int_range(1, 4); left > 0; left--)
            g_string_append_printf(text, "%s%s%s%s", ANY_OF(properties), ANY_OF(operators),
                                   ANY_OF(values),
                                   left == 1           ? ""
                                   : g_test_rand_bit() ? "&"
                                                       : "|");
        g_autoptr(Filter) filter = filter_parse(text->str, NULL);
        bool is_matched = filter_matches(filter, test);
        bool is_reached =
            filter_may_reach(filter, (DeclaredTest){test->class_name, test->method,
                                                    strchr(test->qualified_name, '(') != NULL});
        if (is_matched && !is_reached)
            g_error("%s selects %s", text->str, test->name);
        matched += is_matched;
        ruled_out += !is_reached;
    }
    g_assert_cmpint(MIN(matched, ruled_out), >, 200);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/filter/grammar", test_grammar);
    g_test_add_func("/filter/mstest-name", test_mstest_name);
    g_test_add_func("/filter/nunit-suites", test_nunit_suites);
    g_test_add_func("/filter/errors", test_errors);
    g_test_add_func("/filter/index-agrees-with-set-algebra", test_index_agrees_with_set_algebra);
    g_test_add_func("/filter/for-test", test_for_test);
    g_test_add_func("/filter/for-any-name", test_for_any_name);
    g_test_add_func("/filter/negations-by-dialect", test_negations_by_dialect);
    g_test_add_func("/filter/reach", test_reach);
    g_test_add_func("/filter/reach-covers-every-match", test_reach_covers_every_match);
    return g_test_run();
}
