#include "lane/pids.h"

#include <glib.h>
#include <stdlib.h>

enum {
    SMALL_PID_MAX = 32768,
};

static void test_none_comes_twice(void)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint64_t serial = 0; serial < 30000; serial++) {
        int pid = pid_for_start(UINT32_MAX + serial, SMALL_PID_MAX);
        g_assert_true(pid > 1 && pid < SMALL_PID_MAX);
        g_assert_true(g_hash_table_add(seen, GINT_TO_POINTER(pid)));
    }
}

static void test_near_starts_are_far_apart(void)
{
    static const int limits[] = {SMALL_PID_MAX, 65536, 4194304};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        for (int a = 0; a < 32; a++)
            for (int b = 0; b < a; b++)
                g_assert_cmpint(abs(pid_for_start(a, limits[i]) - pid_for_start(b, limits[i])), >,
                                limits[i] / 100);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pids/none-comes-twice", test_none_comes_twice);
    g_test_add_func("/pids/near-starts-are-far-apart", test_near_starts_are_far_apart);
    return g_test_run();
}
