#include "config/placeholders.h"

static const Placeholders values = {
    3, "/repo/{lane}", "id", 5433, "/data", "shop", (char *[]){"KEY=a{lane}", NULL}};

static void test_cases(void)
{
    static const char *const cases[][2] = {
        {"shop-{lane}", "shop-3"},
        {"{8000+10*lane}:{ lane * lane }", "8030:9"},
        {"{data}/x:{port}", "/data/x:5433"},
        {"{config}", "/repo/{lane}"},
        {"{\"port\": {port}}", "{\"port\": 5433}"},
        {"x-{run}-{lane} {database} {env.KEY}", "x-id-3 shop a{lane}"},
        {"{env.OTHER} ${env.KEY} {env.}", NULL},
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
    g_autofree char *text =
        placeholders_expand("{port}{data}{database}{lane}", &(Placeholders){1, "/"});
    g_assert_cmpstr(text, ==, "{port}{data}{database}1");
}

static void test_finding(void)
{
    g_assert_true(placeholders_include((char *[]){"a", "{{run}}", NULL}, "run"));
    g_assert_false(placeholders_include((char *[]){"${run} {runs} {run", NULL}, "run"));
    g_assert_false(placeholders_include(NULL, "run"));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    placeholders_add_variables(builder, "{env.A}${env.B}{env.}{env.C d}{env.E_1}");
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_assert_cmpstrv(names, ((const char *[]){"A", "E_1", NULL}));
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
    g_test_add_func("/placeholders/finding", test_finding);
    return g_test_run();
}
