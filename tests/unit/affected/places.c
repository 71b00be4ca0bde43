#include "affected/places.h"

static const Places places = {"/src/shop", "/usr/share/dotnet", NULL, "/src/shop/TestResults"};

static void test_names(void)
{
    static const char *const cases[][2] = {{"/src/shop", "{tree}"},
                                           {"/src/shop/a b/{tree}", "{tree}/a b/{tree}"},
                                           {"/src/shopping", "/src/shopping"},
                                           {"/usr/share/dotnet/host", "{dotnet}/host"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmpstr(places_shorten(&places, cases[i][0]), ==, cases[i][1]);
        g_autofree char *path = places_expand(&places, cases[i][1]);
        g_assert_cmpstr(path, ==, cases[i][0]);
    }
}

static void test_going_up(void)
{
    g_assert_cmpstr(places_by_going_up(&places, "/src/data/a"), ==, "{tree}/../data/a");
    g_assert_null(places_by_going_up(&places, "/etc/passwd"));
    g_assert_null(places_by_going_up(&places, "/src/shop/a"));
    g_assert_null(places_by_going_up(&(Places){"/tmp/shop"}, "/tmp/a"));
}

static void test_ignored(void)
{
    g_assert_true(places_ignore(&places, "/proc/1/status"));
    g_assert_true(places_ignore(&places, "/tmp/.dotnet/shm/global/a"));
    g_assert_true(places_ignore(&places, "/src/shop/.lanes/history.db"));
    g_assert_true(places_is_for_results(&places, "/src/shop/TestResults"));
    g_assert_false(places_is_for_results(&places, "/src/shop/samples/TestResults"));
    g_assert_false(places_is_for_results(&places, "/src/shop/TestResults/baseline.json"));
    g_assert_false(places_ignore(&places, "/src/shop/TestResults/baseline.json"));
    g_assert_false(places_ignore(&places, "/run/secrets/key"));
    g_assert_false(places_ignore(&(Places){"/dev/shm/shop"}, "/dev/shm/shop/a"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/places/names", test_names);
    g_test_add_func("/places/going-up", test_going_up);
    g_test_add_func("/places/ignored", test_ignored);
    return g_test_run();
}
