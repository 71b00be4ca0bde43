#include "model/coverlet_json.h"

enum {
    LINES = 6,
    HOSTS = 5,
};

/* A method with the lines and branches that `present` has a bit for, in either order. */
static json_t *report_of(const int *hits, unsigned present, bool is_reversed)
{
    json_t *lines = json_object(), *branches = json_array();
    for (int i = 0; i < LINES; i++) {
        int line = is_reversed ? LINES - 1 - i : i;
        if ((present & 1U << line) == 0)
            continue;
        json_object_set_new(lines, (char[]){(char)('0' + line), '\0'}, json_integer(hits[line]));
        json_array_append_new(branches,
                              json_pack("{s:i, s:i}", "Offset", line, "Hits", hits[line]));
    }
    return json_pack("{s:{s:{s:{s:{s:o, s:o}}}}}", "A.dll", "A.cs", "A", "M()", "Lines", lines,
                     "Branches", branches);
}

static void test_hits_add_up(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(18);
    for (int round = 0; round < 500; round++) {
        g_autoptr(json_t) sum = json_object();
        int expected[LINES] = {0};
        unsigned seen = 0;
        for (int host = 0; host < HOSTS; host++) {
            unsigned present = g_rand_int_range(random, 0, 1 << LINES);
            int hits[LINES];
            for (int line = 0; line < LINES; line++) {
                hits[line] = g_rand_int_range(random, 0, 4);
                expected[line] += (present & 1U << line) != 0 ? hits[line] : 0;
            }
            seen |= present;
            g_autoptr(json_t) report = report_of(hits, present, g_rand_boolean(random));
            coverlet_json_merge(sum, report);
        }
        const json_t *method = json_find_any_case(sum, "A.dll/A.cs/A/M()");
        g_assert_cmpuint(json_array_size(json_object_get(method, "Branches")), ==,
                         __builtin_popcount(seen));
        for (EACH_ITEM(branch, json_object_get(method, "Branches"))) {
            int64_t line = json_get_integer(branch, "Offset");
            g_assert_cmpint(json_get_integer(branch, "Hits"), ==, expected[line]);
            g_assert_cmpint(json_get_integer(json_object_get(method, "Lines"),
                                             (char[]){(char)('0' + line), '\0'}),
                            ==, expected[line]);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/coverlet-json/hits-add-up", test_hits_add_up);
    return g_test_run();
}
