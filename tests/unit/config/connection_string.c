#include "config/connection_string.h"

static void test_postgres(void)
{
    g_autofree char *plain = connection_string_for_postgres(5432, "shop", "postgres", NULL);
    g_assert_cmpstr(plain, ==, "Host=localhost;Port=5432;Database=shop;Username=postgres");
    g_autofree char *odd = connection_string_for_postgres(1, "my shop", "a\n", "it's; \"x\"=");
    g_assert_cmpstr(odd, ==,
                    "Host=localhost;Port=1;Database=\"my shop\";Username=\"a\n\";"
                    "Password=\"it's; \"\"x\"\"=\"");
}

static void test_redis(void)
{
    static const char *const cases[][2] = {
        {NULL, "localhost:6380"},
        {"a=b; \"c\"", "localhost:6380,password=a=b; \"c\""},
        {"a,b", NULL},
        {" a", NULL},
        {"a\u00a0", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = connection_string_for_redis(6380, cases[i][0]);
        g_assert_cmpstr(text, ==, cases[i][1]);
    }
}

static void test_any_value_stays_one(void)
{
    for (int round = 0; round < 2000; round++) {
        char value[8] = "";
        for (int i = g_test_rand_int_range(0, sizeof value); i-- > 0;)
            value[i] = "a;='\" {"[g_test_rand_int_range(0, 7)];
        g_autofree char *quoted = connection_string_quote(value);
        g_assert_true(g_regex_match_simple("^(a+|\"([^\"]|\"\")*\")$", quoted, 0, 0));
        g_autoptr(GString) read = g_string_new(quoted);
        if (quoted[0] == '"')
            g_string_erase(g_string_truncate(read, read->len - 1), 0, 1);
        g_string_replace(read, "\"\"", "\"", 0);
        g_assert_cmpstr(read->str, ==, value);
    }
}

static void test_names(void)
{
    g_assert_true(connection_string_is_named("ConnectionStrings__db=a=b", "db"));
    g_assert_true(connection_string_is_named("CONNECTIONSTRINGS:DB", "db"));
    g_assert_false(connection_string_is_named("ConnectionStrings__db2=a", "db"));
    g_assert_false(connection_string_is_named("A=ConnectionStrings__db", "db"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/connection-string/postgres", test_postgres);
    g_test_add_func("/connection-string/redis", test_redis);
    g_test_add_func("/connection-string/any-value-stays-one", test_any_value_stays_one);
    g_test_add_func("/connection-string/names", test_names);
    return g_test_run();
}
