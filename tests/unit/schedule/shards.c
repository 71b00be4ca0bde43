#include "schedule/shards.h"

#include "schedule/costs.h"

#include <string.h>

static GArray *random_units(GStringChunk *names)
{
    GArray *weighted = g_array_new(false, false, sizeof(WeightedUnit));
    for (int left = g_test_rand_int_range(0, 80); left > 0; left--) {
        g_autofree char *name = g_strdup_printf("C%d", left);
        int64_t weight = g_test_rand_bit() ? 5 : g_test_rand_int_range(1, 1000);
        WeightedUnit weighted_unit = {g_test_rand_bit() ? "A" : "B",
                                      g_string_chunk_insert(names, name), 1, weight, weight};
        g_array_append_val(weighted, weighted_unit);
    }
    return weighted;
}

static void shuffle(GArray *weighted)
{
    WeightedUnit *all = (WeightedUnit *)weighted->data;
    for (int i = (int)weighted->len; i > 1; i--) {
        int other = g_test_rand_int_range(0, i);
        WeightedUnit last = all[i - 1];
        all[i - 1] = all[other];
        all[other] = last;
    }
}

/* Each job divides by itself, from its own order of discovery, and takes its own part. */
static void test_jobs_take_each_unit_once(void)
{
    for (int round = 0; round < 200; round++) {
        g_autoptr(GStringChunk) names = g_string_chunk_new(256);
        g_autoptr(GArray) weighted = random_units(names);
        g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
        int shards = g_test_rand_int_range(1, 100);
        int64_t least = INT64_MAX, most = 0;
        for (int job = 0; job < shards; job++) {
            shuffle(weighted);
            weighted_units_sort(weighted);
            weighted_units_divide(weighted, shards);
            int64_t load = 0;
            for (size_t i = 0; i < weighted->len; i++) {
                const WeightedUnit *weighted_unit = &g_array_index(weighted, WeightedUnit, i);
                g_assert_true(weighted_unit->shard != job ||
                              g_hash_table_add(taken, (char *)weighted_unit->name));
                load += weighted_unit->shard == job ? weighted_unit->weight : 0;
            }
            least = MIN(least, load);
            most = MAX(most, load);
        }
        g_assert_cmpuint(g_hash_table_size(taken), ==, weighted->len);
        g_assert_cmpint(most - least, <=,
                        weighted->len > 0 ? g_array_index(weighted, WeightedUnit, 0).weight : 0);
    }
}

static void test_a_shard_is_one_slice_of_an_ordered_suite(void)
{
    for (int round = 0; round < 300; round++) {
        g_autoptr(GStringChunk) names = g_string_chunk_new(256);
        g_autoptr(GArray) weighted = random_units(names);
        WeightedUnit *all = (WeightedUnit *)weighted->data;
        bool both = g_test_rand_bit();
        int64_t counts[2] = {0}, total = 0, heaviest = 0, loads[12] = {0};
        for (size_t i = 0; i < weighted->len; i++) {
            int suite = all[i].suite[0] - 'A';
            all[i].position = suite == 0 || both ? ++counts[suite] : 0;
            total += all[i].weight;
            heaviest = MAX(heaviest, all[i].weight);
        }
        int shards = g_test_rand_int_range(1, G_N_ELEMENTS(loads) + 1), of_position[2][100] = {0};
        weighted_units_sort(weighted);
        weighted_units_divide(weighted, shards);
        for (size_t i = 0; i < weighted->len; i++) {
            g_assert_cmpint(all[i].shard, <, shards);
            loads[all[i].shard] += all[i].weight;
            g_assert_cmpint(loads[all[i].shard], <=, total / shards + heaviest + 1);
            of_position[all[i].suite[0] - 'A'][all[i].position] = all[i].shard;
        }
        for (int suite = 0; suite < 2; suite++)
            for (int position = 2; position <= counts[suite]; position++)
                g_assert_cmpint(of_position[suite][position - 1], <=, of_position[suite][position]);
    }
}

static void test_ordered_shards_are_even(void)
{
    static const struct {
        const char *weights, *shards;
    } cases[] = {{"22222222", "00112334"}, {"1118", "0001"}, {"8111", "0111"}, {"14141", "00112"}};
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++) {
        g_autoptr(GArray) weighted = g_array_new(false, false, sizeof(WeightedUnit));
        for (int i = 0; cases[c].weights[i] != '\0'; i++)
            g_array_append_val(
                weighted,
                ((WeightedUnit){"A", "", .weight = (cases[c].weights[i] - '0') * INT64_C(100),
                                .position = i + 1}));
        weighted_units_divide(weighted, cases[c].shards[weighted->len - 1] - '0' + 1);
        g_autoptr(GString) shards = g_string_new(NULL);
        for (size_t i = 0; i < weighted->len; i++)
            g_string_append_printf(shards, "%d", g_array_index(weighted, WeightedUnit, i).shard);
        g_assert_cmpstr(shards->str, ==, cases[c].shards);
    }
}

static void test_the_best_count_is_past_a_step_that_gains_nothing(void)
{
    g_autoptr(GArray) forecasts = g_array_new(false, false, sizeof(Forecast));
    const int64_t walls[] = {400, 200, 200, 100, 95, 94};
    for (int i = 0; i < (int)G_N_ELEMENTS(walls); i++)
        g_array_append_val(forecasts, ((Forecast){i + 1, walls[i]}));
    g_assert_cmpint(forecast_best(forecasts)->shards, ==, 4);
}

/* `methods` has a letter for each discovered test of class C. Returns each one's milliseconds. */
static char *costs_for(const char *class_json, const char *methods)
{
    g_autofree char *file =
        g_strconcat("{\"version\": 1, \"classes\": [{\"suite\": \"s\", ", class_json, "}]}", NULL);
    g_autoptr(Durations) durations = durations_parse(file, strlen(file), NULL);
    g_autoptr(Costs) costs = costs_new(durations);
    g_autoptr(Suite) suite = suite_new("S", PROTOCOL_VSTEST);
    g_autoptr(GPtrArray) tests = g_ptr_array_new_with_free_func((GDestroyNotify)test_free);
    for (; *methods != '\0'; methods++) {
        Test *test = test_new(suite);
        test->class_name = g_strdup("C");
        test->method = g_strndup(methods, 1);
        g_ptr_array_add(tests, test);
    }
    costs_add_class(costs, tests);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < tests->len; i++) {
        Unit *unit = unit_new(suite, "C");
        g_ptr_array_add(unit->tests, tests->pdata[i]);
        g_string_append_printf(text, "%d ", (int)(costs_of_unit(costs, unit, NULL) / 1000));
        unit_free(unit);
    }
    return g_string_free(text, false);
}

static void test_costs(void)
{
#define CLASS(tests, seconds) "\"class\": \"C\", \"tests\": " #tests ", \"seconds\": " #seconds
#define A(tests, seconds)                                                                          \
    ", \"methods\": [{\"method\": \"a\", \"tests\": " #tests ", \"seconds\": " #seconds "}]"
    static const char *const cases[][3] = {
        {CLASS(50, 6), "ab", "3000 3000 "}, /* rows that exist only at run time */
        {CLASS(4, 6) A(2, 4), "aabc", "2000 2000 1000 1000 "},
        {CLASS(1, 6) A(1, 4), "a", "6000 "},       /* a fixture */
        {CLASS(2, 2) A(2, 8), "aa", "1000 1000 "}, /* tests that overlap */
        {CLASS(2, 4) A(2, 4), "an", "4000 2000 "}, /* a new method */
        {CLASS(3, 6) A(1, 4), "xy", "3000 3000 "}, /* names of another tool */
        {"\"class\": \"Other\", \"tests\": 4, \"seconds\": 2", "ab", "500 500 "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *costs = costs_for(cases[i][0], cases[i][1]);
        g_assert_cmpstr(costs, ==, cases[i][2]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shards/jobs-take-each-unit-once", test_jobs_take_each_unit_once);
    g_test_add_func("/shards/one-slice-each", test_a_shard_is_one_slice_of_an_ordered_suite);
    g_test_add_func("/shards/ordered-are-even", test_ordered_shards_are_even);
    g_test_add_func("/shards/best-count", test_the_best_count_is_past_a_step_that_gains_nothing);
    g_test_add_func("/shards/costs", test_costs);
    return g_test_run();
}
