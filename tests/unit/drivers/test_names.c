#include "drivers/test_names.h"

#include "../formats/sample_tests.h"

static void test_class_spellings(void)
{
    static const char *const cases[][2] = {
        {"Ns.Outer+Inner", "Ns.Outer+Inner"},
        {"Ns.Box(\"a.b\",1)", "Ns.Box"},
        {"Ns.Box`12+Inner`1", "Ns.Box+Inner"},
        {"Ns.Box<List<Int32[]>,String>+Inner(1)", "Ns.Box+Inner"},
        {"Ns.Box`1[[System.Int32, System.Private.CoreLib, Version=8.0.0.0]]", "Ns.Box"},
        {"Ns.Box, Shop.Tests, Version=1.0.0.0, Culture=neutral", "Ns.Box"},
        {"Ns.red, green > blue", "Ns.red, green > blue"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = name_of_class(cases[i][0]);
        g_assert_cmpstr(name, ==, cases[i][1]);
    }
}

static void test_method_spellings(void)
{
    static const char *const spellings[] = {"Add", "Add(System.Int32)", "Add<Int32>(1)", "Add`1",
                                            "Add (1)"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autofree char *name = name_of_method(spellings[i]);
        g_assert_cmpstr(name, ==, "Add");
    }
    g_autofree char *odd = name_of_method("(odd) name");
    g_assert_cmpstr(odd, ==, "(odd) name");
}

static Test *named(const char *const given[4])
{
    Test *test = test_new(sample_suite(FRAMEWORK_OTHER));
    test->id = g_strdup("id");
    names_assign(test, given[0], given[1], given[2], given[3]);
    return test;
}

static void test_assign(void)
{
    /* Fixture, method, qualified and display name; then class|method|name|qualified name. */
    static const char *const cases[][5] = {
        {NULL, NULL, "N.C.Add", "N.C.Add(x: 1.5)", "N.C|Add|N.C.Add(x: 1.5)|N.C.Add"},
        {NULL, NULL, "N.C.Add", "adds 1.5", "N.C|Add|N.C.adds 1.5|N.C.Add"},
        {"N.C+D", NULL, "N.C+D.Add", "Add (1,2)", "N.C+D|Add|N.C+D.Add (1,2)|N.C+D.Add"},
        {NULL, NULL, "N.C(\"a.b\").Row(1.5)", "Row(1.5)",
         "N.C|Row|N.C(\"a.b\").Row(1.5)|N.C(\"a.b\").Row(1.5)"},
        {NULL, "Row", "N.C.v1.2 works", "v1.2 works", "N.C|Row|N.C.v1.2 works|N.C.v1.2 works"},
        {"N.M", NULL, "N.M.a.b", "N.M.a.b", "N.M|a.b|N.M.a.b|N.M.a.b"},
        {"N.C", "Add(System.Int32)", NULL, "Add(1)", "N.C|Add|N.C.Add(1)|N.C.Add"},
        {"", "", "Add", "", "Shop.Tests|Add|Add|Add"},
        {NULL, NULL, NULL, NULL, "Shop.Tests|id|id|Shop.Tests.id"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Test) test = named(cases[i]);
        g_autofree char *found =
            g_strjoin("|", test->class_name, test->method, test->name, test->qualified_name, NULL);
        g_assert_cmpstr(found, ==, cases[i][4]);
    }
}

static char *random_name(void)
{
    static const char *const pieces[] = {"a", ".", "(", ")", "<", ">",         "`",
                                         "1", "[", "+", " ", "é", ", Version="};
    if (g_test_rand_int_range(0, 4) == 0)
        return NULL;
    GString *name = g_string_new(NULL);
    for (int left = g_test_rand_int_range(0, 6); left > 0; left--)
        g_string_append(name, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
    return g_string_free(name, false);
}

static void test_any_names(void)
{
    for (int round = 0; round < 10000; round++) {
        g_autofree char *fixture = random_name();
        g_autofree char *method = random_name();
        g_autofree char *qualified = random_name();
        g_autofree char *display = random_name();
        g_autoptr(Test) test = named((const char *const[]){fixture, method, qualified, display});
        const char *const names[] = {test->name, test->class_name, test->method,
                                     test->qualified_name};
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            g_assert_true(g_utf8_validate(names[i], -1, NULL));
        g_assert_cmpstr(test->display_name, !=, "");
        g_assert_true(g_str_has_suffix(test->name, test->display_name));
        if (qualified != NULL && qualified[0] != '\0')
            g_assert_cmpstr(test->qualified_name, ==, qualified);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/test-names/class-spellings", test_class_spellings);
    g_test_add_func("/test-names/method-spellings", test_method_spellings);
    g_test_add_func("/test-names/assign", test_assign);
    g_test_add_func("/test-names/any-names", test_any_names);
    return g_test_run();
}
