#include "config/placeholders.h"

#include <stdbool.h>

static const Placeholders values = {3, "/repo/{lane}", 5433, "/data"};

static void test_cases(void)
{
    static const char *const cases[][2] = {
        {"shop-{lane}", "shop-3"},
        {"{8000+10*lane}:{ lane * lane }", "8030:9"},
        {"{data}/x:{port}", "/data/x:5433"},
        {"{config}", "/repo/{lane}"},
        {"{\"port\": {port}}", "{\"port\": 5433}"},
        {"${lane} {} {1+2} {lanes} {lane+} {lane-1} {lane", NULL},
        {"{2000000000*2000000000*2000000000*lane}", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = placeholders_expand(cases[i][0], &values);
        g_assert_cmpstr(text, ==, cases[i][1] != NULL ? cases[i][1] : cases[i][0]);
    }
}

static void test_outside_a_service(void)
{
    g_autofree char *text = placeholders_expand("{port}{data}{lane}", &(Placeholders){1, "/"});
    g_assert_cmpstr(text, ==, "{port}{data}1");
}

static void test_any_formula(void)
{
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) formula = g_string_new("{lane");
        int64_t sum = 0, product = values.lane;
        for (int left = g_test_rand_int_range(0, 6); left > 0; left--) {
            bool adds = g_test_rand_bit();
            int number = g_test_rand_int_range(0, 1000);
            g_string_append_printf(formula, "%c%d", adds ? '+' : '*', number);
            sum += adds ? product : 0;
            product = adds ? number : product * number;
        }
        g_autofree char *text = placeholders_expand(g_string_append_c(formula, '}')->str, &values);
        g_assert_cmpint(g_ascii_strtoll(text, NULL, 10), ==, sum + product);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/placeholders/cases", test_cases);
    g_test_add_func("/placeholders/outside-a-service", test_outside_a_service);
    g_test_add_func("/placeholders/any-formula", test_any_formula);
    return g_test_run();
}
