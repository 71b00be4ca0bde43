#include "run/core/ownership.h"

#include "base/files.h"

enum {
    HOSTS = 4,
    STEPS = 20000,
};

static const char *const names[] = {"/a",    "/a/b", "/a/b/c", "/a/b/d",         "/a/bc",
                                    "/ab/c", "/e",   "/e/f/g", "localhost:5432", "localhost:543"};

/* The rule, by comparing every pair. */
static bool collides(const char *owned, ClaimKind kind, const char *wanted)
{
    return g_str_equal(owned, wanted) ||
           (owned[0] == '/' && (path_inside(wanted, owned) != NULL ||
                                (kind == CLAIM_FOLDER && path_inside(owned, wanted) != NULL)));
}

static void test_against_pairs(void)
{
    static int hosts[HOSTS];
    int *owners[G_N_ELEMENTS(names)] = {NULL}, conflicts = 0;
    Ownership *ownership = ownership_new();
    for (int step = 0; step < STEPS; step++) {
        int *host = &hosts[g_test_rand_int_range(0, HOSTS)];
        size_t wanted = g_test_rand_int_range(0, G_N_ELEMENTS(names));
        ClaimKind kind = g_test_rand_bit() ? CLAIM_FILE : CLAIM_FOLDER;
        bool is_blocked = false, ends = g_test_rand_int_range(0, 4) == 0;
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            is_blocked |=
                owners[i] != NULL && owners[i] != host && collides(names[i], kind, names[wanted]);

        const Owner *obstacle = ownership_obstacle(ownership, host, kind, names[wanted]);
        g_assert_cmpint(obstacle != NULL, ==, is_blocked);
        if (obstacle != NULL) {
            g_assert_true(obstacle->host != host && collides(obstacle->name, kind, names[wanted]));
            conflicts++;
        } else {
            ownership_take(ownership, host, names[wanted], NULL);
            owners[wanted] = host;
        }
        for (size_t i = 0; ends && i < G_N_ELEMENTS(names); i++)
            owners[i] = owners[i] == host ? NULL : owners[i];
        if (ends)
            ownership_release(ownership, host);
    }
    g_assert_cmpint(conflicts, >, STEPS / 10);
    ownership_free(ownership);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ownership/agrees-with-comparing-every-pair", test_against_pairs);
    return g_test_run();
}
