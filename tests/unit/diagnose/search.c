/* The search against simulated suites, in which the cause is known. */
#include "diagnose/search.h"

#include "base/collections.h"

#define SEEDS 300

typedef struct {
    Suite *suite;
    GPtrArray *tests; /* the first is the target */
    GRand *random;
    int budget, spent; /* in trials */

    double rate;     /* at which it fails whatever else runs */
    TrialKind kind;  /* in which the culprits act */
    double strength; /* how often they do */
    Test *culprits[2], *cleaner;
    bool helps, any_test_does;
    bool has_file; /* the culprit writes one that it reads, in any lane that runs meanwhile */

    /* Of the last search. */
    bool was_cut, is_unfinished;
    guint contended;
} World;

static void world_clear(World *world)
{
    g_ptr_array_unref(world->tests);
    suite_free(world->suite);
    g_rand_free(world->random);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

static World world_new(uint32_t seed, int tests)
{
    World world = {suite_new("Shop", PROTOCOL_VSTEST),
                   g_ptr_array_new_with_free_func((GDestroyNotify)test_free),
                   g_rand_new_with_seed(seed),
                   400,
                   .kind = TRIAL_AFTER,
                   .strength = 1};
    for (int i = 0; i < tests; i++) {
        Test *test = test_new(world.suite);
        test->class_name = g_strdup_printf("C%d", i / 2);
        test->method = g_strdup_printf("M%d", i % 2);
        test->name = test_method_key(test);
        g_ptr_array_add(world.tests, test);
    }
    return world;
}

static Test *pick(const World *world, int from, int to)
{
    return world->tests->pdata[g_rand_int_range(world->random, from, to)];
}

static bool is_touched(const World *world, const Trial *trial)
{
    unsigned place = 0, later;
    if (trial->kind != world->kind || world->any_test_does)
        return trial->kind == world->kind &&
               (trial->others->len > 0 || trial->kind >= TRIAL_STARVED);
    for (size_t i = 0; i < G_N_ELEMENTS(world->culprits); i++)
        if (world->culprits[i] != NULL &&
            !g_ptr_array_find(trial->others, world->culprits[i], &place))
            return false;
    return world->culprits[0] != NULL &&
           !(g_ptr_array_find(trial->others, world->cleaner, &later) && later > place);
}

static void use_file(const World *world, const GPtrArray *trials, Trial *trial)
{
    bool has_culprit = g_ptr_array_find(trial->others, world->culprits[0], NULL);
    Thing file = {THING_PATH, (char *)"/src/file"};
    footprint_add(trial->own, &file);
    file.is_changed = true;
    if (has_culprit)
        footprint_add(trial->kind == TRIAL_LANE ? trial->beside : trial->own, &file);
    for (EACH(const Trial, other, trial->is_sole || trial->kind == TRIAL_LANE ? NULL : trials))
        trial->failed |=
            other != trial && g_ptr_array_find(other->others, world->culprits[0], NULL);
}

static bool run_trials(const GPtrArray *trials, void *data)
{
    World *world = data;
    for (size_t i = 0; i < trials->len; i++) {
        Trial *trial = trials->pdata[i];
        if (world->spent++ >= world->budget)
            return false;
        int runs = trial->kind != TRIAL_LANE ? 1 : trial->runs > 0 ? trial->runs : 12;
        trial->failed = world->helps != (is_touched(world, trial) &&
                                         g_rand_double(world->random) < world->strength);
        do
            trial->failed |= g_rand_double(world->random) < world->rate;
        while (++trial->runs_done < runs && !trial->failed);
        if (world->has_file)
            use_file(world, trials, trial);
        trial->passed = !trial->failed;
    }
    return true;
}

static double left(void *data)
{
    return 1 - (double)((World *)data)->spent / ((World *)data)->budget;
}

static void tell(const char *line, void *data)
{
    g_assert_cmpstr(line, !=, "");
}

/* Asserts that only culprits are named. *out_named gets how many are. */
static Cause diagnose(World *world, bool has_record, unsigned *out_named)
{
    g_auto(TrialLog) log = trial_log_new((TrialRunner){run_trials, left, tell, world, 2});
    g_auto(Suspects) suspects = suspects_new(world->tests->pdata[0], INT64_MAX);
    for (size_t i = 1; i < world->tests->len; i++) {
        g_ptr_array_add(suspects.all, world->tests->pdata[i]);
        if (has_record)
            g_ptr_array_add(i % 2 == 0 ? suspects.in_lane : suspects.in_lanes,
                            world->tests->pdata[i]);
    }
    g_auto(Finding) finding = search_cause(&log, &suspects, true, g_rand_int(world->random));
    const GPtrArray *named = finding.bisection.found.others;
    *out_named = named != NULL ? named->len : 0;
    for (size_t i = 0; i < *out_named; i++)
        g_assert_true(named->pdata[i] == world->culprits[0] ||
                      named->pdata[i] == world->culprits[1]);
    for (EACH(const Tried, tried, log.tried))
        g_assert_cmpint(count_runs(tried->count), >, 0);
    world->was_cut = log.is_over;
    world->is_unfinished = finding.is_unfinished;
    world->contended = finding.contended != NULL ? finding.contended->len : 0;
    return finding.cause;
}

static void expect(World *world, Cause cause, unsigned culprits)
{
    unsigned named;
    g_assert_cmpint(diagnose(world, false, &named), ==, cause);
    g_assert_cmpuint(named, ==, culprits);
}

static void test_one_among_many(void)
{
    for (int seed = 0; seed < 40; seed++) {
        g_auto(World) world = world_new(seed, 400);
        world.culprits[0] = pick(&world, 1, 400);
        expect(&world, CAUSE_POLLUTED, 1);
        g_assert_cmpint(world.spent, <=, 30);
    }
}

static void test_each_cause(void)
{
    static const struct {
        TrialKind kind;
        bool helps;
        unsigned culprits;
        Cause cause;
    } cases[] = {
        {TRIAL_AFTER, false, 2, CAUSE_POLLUTED},   {TRIAL_AFTER, true, 1, CAUSE_DEPENDENT},
        {TRIAL_AFTER, true, 2, CAUSE_DEPENDENT},   {TRIAL_THREADS, false, 1, CAUSE_CONFLICT},
        {TRIAL_LANE, false, 1, CAUSE_CONFLICT},    {TRIAL_STARVED, false, 0, CAUSE_LOAD},
        {TRIAL_OUTSIDE, true, 0, CAUSE_ISOLATION}, {TRIAL_AFTER, false, 0, CAUSE_POLLUTED},
        {TRIAL_ALONE, true, 0, CAUSE_BROKEN},      {TRIAL_ALONE, false, 0, CAUSE_UNREPRODUCED},
    };
    for (size_t seed = 0; seed < SEEDS; seed++) {
        __auto_type planted = &cases[seed % G_N_ELEMENTS(cases)];
        g_auto(World) world = world_new(seed, 40);
        world.kind = planted->kind;
        world.helps = planted->helps;
        world.any_test_does = planted->culprits == 0;
        for (int i = 0; i < (int)planted->culprits; i++)
            world.culprits[i] = pick(&world, 1 + 20 * i, 20 + 20 * i);
        expect(&world, planted->cause, planted->culprits);
        if (planted->cause == CAUSE_UNREPRODUCED)
            g_assert_cmpint(world.spent, >=, 300);
    }
}

static void test_what_is_hard_to_see(void)
{
    int undone = 0, unsteady = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        unsigned named;
        g_auto(World) world = world_new(seed, 40);
        world.culprits[0] = pick(&world, 1, 20);
        world.cleaner = seed % 2 == 0 ? pick(&world, 20, 40) : NULL;
        world.strength = seed % 2 == 0 ? 1 : 0.8;
        *(seed % 2 == 0 ? &undone : &unsteady) +=
            diagnose(&world, false, &named) == CAUSE_POLLUTED && named == 1;
    }
    g_assert_cmpint(undone, >=, SEEDS / 2 * 9 / 10);
    g_assert_cmpint(unsteady, >=, SEEDS / 2 * 9 / 10);
}

static void test_timing_has_no_culprit(void)
{
    for (int seed = 0; seed < 40; seed++) {
        unsigned named;
        g_auto(World) world = world_new(seed, 20);
        world.kind = seed % 2 == 0 ? TRIAL_THREADS : TRIAL_LANE;
        world.culprits[0] = pick(&world, 1, 10);
        world.culprits[1] = pick(&world, 10, 20);
        diagnose(&world, false, &named);
        g_assert_cmpuint(named, ==, 0);
    }
}

static void test_chance_has_no_culprit(void)
{
    static const double rates[] = {0.02, 0.1, 0.1, 0.3, 0.5, 0.7};
    for (size_t seed = 0; seed < (size_t)SEEDS * 4; seed++) {
        unsigned named;
        g_auto(World) world = world_new(seed, 30);
        world.rate = rates[seed / 2 % G_N_ELEMENTS(rates)];
        Cause cause = diagnose(&world, seed % 2 == 0, &named);
        g_assert_true(cause == CAUSE_RANDOM || (cause == CAUSE_UNREPRODUCED && world.rate < 0.1));
    }
}

static void test_any_budget(void)
{
    for (int budget = 1; budget < 40; budget++) {
        unsigned named;
        g_auto(World) world = world_new(budget, 30);
        world.culprits[0] = world.tests->pdata[4];
        world.budget = budget;
        Cause cause = diagnose(&world, true, &named);
        g_assert_cmpuint(named, ==, cause == CAUSE_POLLUTED);
        g_assert_true(cause == CAUSE_POLLUTED || (budget < 30 && cause >= CAUSE_UNREPRODUCED));
    }
}

/* Whatever the budget, the search gives the planted cause or says that it is unfinished. */
static void test_a_spent_budget_is_no_answer(void)
{
    static const struct {
        TrialKind kind;
        bool helps, has_culprit;
        Cause cause;
    } cases[] = {
        {TRIAL_THREADS, false, true, CAUSE_CONFLICT},    {TRIAL_LANE, false, true, CAUSE_CONFLICT},
        {TRIAL_AFTER, true, true, CAUSE_DEPENDENT},      {TRIAL_ALONE, true, false, CAUSE_BROKEN},
        {TRIAL_ALONE, false, false, CAUSE_UNREPRODUCED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int answers = 0;
        for (int budget = 0; budget < 500; budget += budget < 70 ? 1 : 50) {
            unsigned named;
            g_auto(World) world = world_new(budget, 8);
            world.kind = cases[i].kind;
            world.helps = cases[i].helps;
            world.culprits[0] = cases[i].has_culprit ? world.tests->pdata[3] : NULL;
            world.budget = budget;
            Cause cause = diagnose(&world, true, &named);
            answers += !world.is_unfinished;
            if (world.is_unfinished)
                g_assert_true(cause >= CAUSE_UNREPRODUCED && named == 0);
            else
                g_assert_true(cause == cases[i].cause &&
                              (!world.was_cut || cases[i].kind == TRIAL_THREADS));
        }
        g_assert_cmpint(answers, >, 0);
    }
}

/* Experiments that meet in a file must not make a polluter of its writer, or of a bystander. */
static void test_a_file_between_lanes(void)
{
    for (int seed = 0; seed < 40; seed++) {
        g_auto(World) world = world_new(seed, 30);
        world.kind = TRIAL_LANE;
        world.has_file = true;
        world.culprits[0] = pick(&world, 1, 30);
        expect(&world, CAUSE_CONFLICT, 1);
        g_assert_cmpuint(world.contended, ==, 1);
    }
}

static void test_statistics(void)
{
    g_assert_cmpfloat_with_epsilon(statistics_p_value((Count){5, 0}, (Count){0, 7}), 1.0 / 792,
                                   1e-9);
    g_assert_cmpfloat_with_epsilon(statistics_p_value((Count){3, 1}, (Count){1, 3}), 17.0 / 70,
                                   1e-9);
    g_assert_cmpfloat_with_epsilon(statistics_p_value((Count){0, 4}, (Count){2, 2}), 1, 1e-9);
    g_assert_cmpfloat_with_epsilon(statistics_interval((Count){10, 90}).low, 0.0552, 1e-4);
    g_assert_cmpfloat_with_epsilon(statistics_interval((Count){10, 90}).high, 0.1744, 1e-4);
    g_assert_cmpfloat_with_epsilon(statistics_interval((Count){0, 300}).high, 0.00994, 1e-5);
    g_assert_cmpint(search_deadline_behind(2040000), ==, 2000000);
    g_assert_cmpint(search_deadline_behind(1800000), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/search/one-among-many", test_one_among_many);
    g_test_add_func("/search/each-cause", test_each_cause);
    g_test_add_func("/search/what-is-hard-to-see", test_what_is_hard_to_see);
    g_test_add_func("/search/chance-has-no-culprit", test_chance_has_no_culprit);
    g_test_add_func("/search/timing-has-no-culprit", test_timing_has_no_culprit);
    g_test_add_func("/search/any-budget", test_any_budget);
    g_test_add_func("/search/spent-budget", test_a_spent_budget_is_no_answer);
    g_test_add_func("/search/file-between-lanes", test_a_file_between_lanes);
    g_test_add_func("/search/statistics", test_statistics);
    return g_test_run();
}
