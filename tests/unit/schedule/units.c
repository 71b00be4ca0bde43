#include "schedule/units.h"

#include "../formats/sample_tests.h"

static void add_need(SuiteRules *rules, const char *class_name, const char *needed)
{
    g_ptr_array_add(suite_rules_class(rules, class_name)->needs, g_strdup(needed));
}

/* Each unit is spelled as its name, its number of tests, ! when alone, and its keys. */
static void check_units(const GPtrArray *units, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < units->len; i++) {
        const Unit *unit = units->pdata[i];
        g_string_append_printf(text, "%s%s:%u%s", i > 0 ? " " : "", unit->name, unit->tests->len,
                               unit->alone ? "!" : "");
        for (size_t k = 0; k < unit->keys->len; k++)
            g_string_append_printf(text, "<%s>", (char *)unit->keys->pdata[k]);
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void check(const GPtrArray *tests, const SuiteRules *rules, Split split, bool markers_hold,
                  const char *expected)
{
    g_autoptr(GPtrArray) units = units_split(tests, rules, split, markers_hold);
    check_units(units, expected);
}

static GPtrArray *four_classes(void)
{
    static const char *const rows[][2] = {{"D", "Row(1)"}, {"B", "One"}, {"D", "Row(2)"},
                                          {"C", "One"},    {"A", "One"}, {"A", "Two"}};
    GPtrArray *tests = sample_list();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        sample_add(tests, FRAMEWORK_XUNIT2, rows[i][0], rows[i][1]);
    return tests;
}

static void test_splits(void)
{
    g_autoptr(GPtrArray) tests = four_classes();
    g_autoptr(SuiteRules) rules = suite_rules_new();
    suite_rules_class(rules, "B")->collection = g_strdup("A");
    suite_rules_class(rules, "D")->collection = g_strdup("A");
    check(tests, rules, SPLIT_COLLECTION, false, "[A]:3 C:1 A:2");
    check(tests, rules, SPLIT_CLASS, false, "D:2 B:1 C:1 A:2");
    check(tests, rules, SPLIT_TEST, false, "D.Row:2 B.One:1 C.One:1 A.One:1 A.Two:1");
    check(tests, rules, SPLIT_ASSEMBLY, false, "Shop.Tests:6");
    g_ptr_array_set_size(tests, 0);
    check(tests, rules, SPLIT_ASSEMBLY, false, "");
}

static void test_needs(void)
{
    g_autoptr(GPtrArray) tests = four_classes();
    g_autoptr(SuiteRules) rules = suite_rules_new();
    add_need(rules, "A", "A");
    add_need(rules, "D", "Unselected");
    add_need(rules, "Unselected", "C");
    add_need(rules, "C", "D");
    check(tests, rules, SPLIT_COLLECTION, false, "C:3 B:1 A:2");
    suite_rules_class(rules, "D")->collection = g_strdup("db");
    check(tests, rules, SPLIT_COLLECTION, false, "[db]:3 B:1 A:2");
}

static void test_markers(void)
{
    g_autoptr(GPtrArray) tests = four_classes();
    g_autoptr(SuiteRules) rules = suite_rules_new();
    add_need(rules, "B", "C");
    suite_rules_class(rules, "B")->alone = true;
    g_ptr_array_add(suite_rules_class(rules, "C")->keys, g_strdup("db"));
    g_ptr_array_add(suite_rules_class(rules, "D")->keys, g_strdup("db"));
    check(tests, rules, SPLIT_COLLECTION, true, "D:2<key db> B:2!<key db> A:2");
    rules->serial = true;
    check(tests, rules, SPLIT_COLLECTION, false, "D:2 B:2 A:2");
    check(tests, rules, SPLIT_ASSEMBLY, true, "Shop.Tests:6!<suite Shop.Tests><key db>");
}

static void test_commands(void)
{
    g_autoptr(Suite) suite = suite_new("scripts", PROTOCOL_COMMAND);
    g_autoptr(GPtrArray) tests = sample_list();
    g_autoptr(SuiteRules) rules = suite_rules_new();
    sample_add(tests, FRAMEWORK_OTHER, "a", "sh")->suite = suite;
    sample_add(tests, FRAMEWORK_OTHER, "a", "py")->suite = suite;
    check(tests, rules, SPLIT_COLLECTION, true, "a.sh:1 a.py:1");
    check(tests, rules, SPLIT_ASSEMBLY, true, "scripts:2");
}

/* Classes are letters; `first` holds the first letter of the set that each one is in. */
static void test_any_ties(void)
{
    for (int round = 0; round < 500; round++) {
        char first[] = "ABCDEFGHIJKL";
        const int count = (int)strlen(first);
        g_autoptr(GPtrArray) tests = sample_list();
        g_autoptr(SuiteRules) rules = suite_rules_new();
        for (int i = 0; i < count; i++)
            sample_add(tests, FRAMEWORK_TUNIT, (char[]){first[i], '\0'}, "One");
        for (int ties = g_test_rand_int_range(0, 16); ties > 0; ties--) {
            int from = g_test_rand_int_range(0, count), to = g_test_rand_int_range(0, count);
            add_need(rules, (char[]){'A' + from, '\0'}, (char[]){'A' + to, '\0'});
            g_strdelimit(first, (char[]){MAX(first[from], first[to]), '\0'},
                         MIN(first[from], first[to]));
        }
        g_autoptr(GPtrArray) units = units_split(tests, rules, SPLIT_COLLECTION, false);
        char found[sizeof first] = "";
        for (size_t u = 0; u < units->len; u++) {
            const Unit *unit = units->pdata[u];
            for (size_t t = 0; t < unit->tests->len; t++) {
                char *place = &found[((Test *)unit->tests->pdata[t])->class_name[0] - 'A'];
                g_assert_cmpint(*place, ==, '\0');
                *place = unit->name[0];
            }
        }
        g_assert_cmpstr(found, ==, first);
    }
}

static bool has_in_name(const Test *test, void *pattern)
{
    return g_regex_match_simple(pattern, test->name, 0, 0);
}

static void test_methods_split_off(void)
{
    g_autoptr(GPtrArray) tests = four_classes();
    sample_add(tests, FRAMEWORK_XUNIT2, "E(1)", "Two");
    g_autoptr(SuiteRules) rules = suite_rules_new();
    suite_rules_class(rules, "A")->alone = true;
    g_autoptr(GPtrArray) units = units_split(tests, rules, SPLIT_CLASS, true);
    units_split_off_methods(units, has_in_name, "Two|Row.2");
    check_units(units, "D.Row:2 B:1 C:1 A:1! A.Two:1! E:1");
}

static void test_tests_singled_out(void)
{
    static const char *const rows[] = {"A", "B", "Own(1)", "Own(2)", "Own(1)", "C"};
    static const struct {
        FrameworkId framework;
        const char *sizes;
    } cases[] = {{FRAMEWORK_NUNIT, "2211"}, {FRAMEWORK_MSTEST, "21111"}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        g_autoptr(GPtrArray) tests = sample_list();
        for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
            sample_add(tests, cases[k].framework, "Class", rows[i]);
        g_autoptr(GPtrArray) groups = units_single_out(tests, has_in_name, "Own");
        g_autoptr(GString) sizes = g_string_new(NULL);
        for (size_t i = 0; i < groups->len; i++)
            g_string_append_printf(sizes, "%u", ((GPtrArray *)groups->pdata[i])->len);
        g_assert_cmpstr(sizes->str, ==, cases[k].sizes);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/units/splits", test_splits);
    g_test_add_func("/units/needs", test_needs);
    g_test_add_func("/units/markers", test_markers);
    g_test_add_func("/units/commands", test_commands);
    g_test_add_func("/units/any-ties", test_any_ties);
    g_test_add_func("/units/methods-split-off", test_methods_split_off);
    g_test_add_func("/units/tests-singled-out", test_tests_singled_out);
    return g_test_run();
}
