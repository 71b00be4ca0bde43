#include "model/coverage_tools.h"

enum {
    LINES = 6,
    REPORTS = 4,
};

static CoveredPart *class_of(Coverage *coverage)
{
    return covered_part(covered_part(coverage->root, "Shop", ""), "Cart", "/src/Cart.cs");
}

/* `taken` holds a bit for each of two branches. Without `tells_which`, only their count is known.
 */
static void add_line(Coverage *coverage, int64_t number, int64_t hits, unsigned taken,
                     bool tells_which)
{
    CoveredLine *line = covered_part_add_line(class_of(coverage), number, hits);
    line->branches = 2;
    line->covered_branches = __builtin_popcount(taken);
    char *text = tells_which ? g_strdup_printf("%u%u", taken & 1, taken >> 1) : NULL;
    covered_line_add_condition(line,
                               (Condition){7, false, 50.0 * (double)line->covered_branches, text});
}

/* Two lines share each number, as the constructors of a class share a field's. */
static void test_sum_is_the_union(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        bool tells_which = round % 2 == 0;
        g_autoptr(Coverage) sum = coverage_new();
        unsigned taken[LINES] = {0};
        int64_t hits[LINES] = {0};
        for (int report = 0; report < REPORTS; report++) {
            Coverage *part = coverage_new();
            for (int i = 0; i < LINES; i++) {
                unsigned drawn = g_rand_int(random), bits = drawn & drawn >> 2 & 3;
                add_line(part, i / 2, bits, bits, tells_which);
                taken[i] |= bits;
                hits[i] += bits;
            }
            coverage_merge(sum, part);
        }
        g_assert_cmpuint(class_of(sum)->lines->len, ==, LINES);
        g_assert_false(tells_which && sum->at_least);
        for (int i = 0; i < LINES; i++) {
            const CoveredLine *line = &g_array_index(class_of(sum)->lines, CoveredLine, i);
            g_assert_cmpint(line->hits, ==, hits[i]);
            g_assert_cmpint(line->covered_branches, <=, __builtin_popcount(taken[i]));
            g_assert_true(sum->at_least || line->covered_branches == __builtin_popcount(taken[i]));
        }
    }
}

static void test_builds_that_differ(void)
{
    g_autoptr(Coverage) sum = coverage_new();
    add_line(sum, 1, 0, 0, true);
    add_line(sum, 3, INT32_MAX, 1, true);
    Coverage *other = coverage_new();
    covered_part_add_line(class_of(other), 2, 1);
    covered_part_add_line(class_of(other), 3, 5);
    covered_part_add_line(covered_part(class_of(other), "Add", "()"), 2, 1);
    coverage_merge(sum, other);

    CoverageWritten count = coverage_count(sum->root);
    g_assert_cmpint(count.lines, ==, 3);
    g_assert_cmpint(count.covered_lines, ==, 2);
    g_assert_cmpint(count.branches, ==, 4);
    g_assert_cmpint(count.covered_branches, ==, 1);
    g_assert_cmpint(g_array_index(class_of(sum)->lines, CoveredLine, 1).hits, ==, INT32_MAX);
}

static void test_two_tools_count_a_line_once(void)
{
    for (int order = 0; order < 2; order++) {
        Coverage *reports[] = {coverage_new(), coverage_new()};
        add_line(reports[0], 1, 0, 0, true);
        add_line(reports[0], 2, 0, 0, true);
        CoveredPart *package = covered_part(reports[1]->root, "Shop", "");
        *covered_part_add_line(covered_part(package, "Cart<T>", "/src/Cart.cs"), 1, 3) =
            (CoveredLine){1, 3, 2, 1};
        covered_part_add_line(covered_part(package, "Cart<T>.<>c", "/src/Cart.cs"), 1, 0);
        covered_part_add_line(covered_part(package, "Tax", "/src/Tax.cs"), 2, 1);
        coverage_credit_microsoft(reports[1]);
        g_autoptr(Coverage) sum = reports[order];
        coverage_merge(sum, reports[!order]);
        coverage_reconcile_tools(sum);

        CoverageWritten count = coverage_count(sum->root);
        g_assert_cmpuint(sum->root->parts->len, ==, 1);
        g_assert_cmpint(count.lines, ==, 3);
        g_assert_cmpint(count.covered_lines, ==, 2);
        g_assert_cmpint(count.covered_branches, ==, 1);
        g_assert_true(sum->at_least);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/coverage/sum-is-the-union", test_sum_is_the_union);
    g_test_add_func("/coverage/builds-that-differ", test_builds_that_differ);
    g_test_add_func("/coverage/two-tools-count-a-line-once", test_two_tools_count_a_line_once);
    return g_test_run();
}
