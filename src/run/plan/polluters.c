#include "run/plan/polluters.h"

#include "base/collections.h"

static MethodId method_of(const Plan *plan, const Test *test)
{
    return (MethodId){plan_suite_of(plan, test->suite)->history_key, test->class_name,
                      test->method};
}

static bool is_same_method(MethodId left, MethodId right)
{
    return g_str_equal(left.suite_key, right.suite_key) &&
           g_str_equal(left.class_name, right.class_name) && g_str_equal(left.method, right.method);
}

TrialKind pollution_trial_kind(const Pollution *pollution)
{
    return pollution->in_one_request ? TRIAL_WITH : TRIAL_AFTER;
}

bool pollutions_go_together(const Pollution *left, const Pollution *right)
{
    return is_same_method(left->victim, right->victim) &&
           left->in_one_request == right->in_one_request;
}

GArray *polluters_read(const Plan *plan)
{
    History *history = plan->recorder->history;
    return history != NULL ? history_pollutions(history) : array_new(sizeof(Pollution), NULL);
}

bool polluters_remember(const Plan *plan, const Test *victim, const GPtrArray *polluters,
                        TrialKind kind, GError **error)
{
    if (plan->recorder->history == NULL)
        return fail(error, EXIT_SETUP, "the history cannot be opened");
    /* Their times keep them in order. */
    int64_t now = g_get_real_time();
    for (EACH(const Test, test, polluters)) {
        Pollution pollution = {method_of(plan, test), method_of(plan, victim), kind == TRIAL_WITH};
        if (!history_add_pollution(plan->recorder->history, &pollution, now++, error))
            return false;
    }
    return true;
}

static bool is_among(const Plan *plan, MethodId method, const GPtrArray *tests)
{
    for (EACH(const Test, test, tests))
        if (is_same_method(method, method_of(plan, test)))
            return true;
    return false;
}

bool polluters_forget(const Plan *plan, const Test *victim, const GPtrArray *others, TrialKind kind)
{
    g_autoptr(GArray) all = polluters_read(plan);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (EACH_AT(Pollution, pollution, all))
        if (pollution_trial_kind(pollution) == kind &&
            is_same_method(pollution->victim, method_of(plan, victim)))
            g_ptr_array_add(own, pollution);
    for (EACH(const Pollution, pollution, own))
        if (!is_among(plan, pollution->polluter, others))
            return false;
    for (EACH(const Pollution, pollution, own))
        if (!history_remove_pollution(plan->recorder->history, pollution, NULL))
            return false;
    return own->len > 0;
}

bool polluters_are_in(const Plan *plan, const PlannedSuite *planned)
{
    g_autoptr(GArray) all = polluters_read(plan);
    for (EACH_AT(const Pollution, pollution, all))
        if (g_str_equal(pollution->polluter.suite_key, planned->history_key))
            return true;
    return false;
}

/* Its rows, in every suite of that key. */
static GPtrArray *tests_of(const Plan *plan, const MethodId *method)
{
    GPtrArray *tests = g_ptr_array_new();
    for (EACH(const PlannedSuite, planned, plan->suites))
        for (EACH(Test, test, g_hash_table_lookup(planned->catalog->by_class, method->class_name)))
            if (is_same_method(*method,
                               (MethodId){planned->history_key, test->class_name, test->method}))
                g_ptr_array_add(tests, test);
    return tests;
}

const Test *polluters_find_test(const Plan *plan, const MethodId *method)
{
    g_autoptr(GPtrArray) tests = tests_of(plan, method);
    for (EACH(const Test, test, tests))
        if (plan_unit_of(plan, test) != NULL)
            return test;
    return tests->len > 0 ? tests->pdata[0] : NULL;
}

static bool knows_all_tests(const Plan *plan, const char *suite_key)
{
    bool is_planned = false;
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        if (!g_str_equal(planned->history_key, suite_key))
            continue;
        if (!plan_knows_all_tests(plan, planned))
            return false;
        is_planned = true;
    }
    return is_planned;
}

void polluters_mark(const Plan *plan)
{
    if (plan->info->purpose != PURPOSE_RUN || plan->info->mode == MODE_FIXED)
        return;
    g_autoptr(GArray) all = polluters_read(plan);
    for (EACH_AT(const Pollution, pollution, all)) {
        g_autoptr(GPtrArray) tests = tests_of(plan, &pollution->polluter);
        /* A failure to write shows when the run is recorded. */
        if (tests->len == 0 && knows_all_tests(plan, pollution->polluter.suite_key))
            history_remove_pollution(plan->recorder->history, pollution, NULL);
        for (EACH(const Test, test, tests)) {
            Unit *unit = g_hash_table_lookup(plan_suite_of(plan, test->suite)->unit_of, test);
            if (unit != NULL)
                unit->pollutes = true;
        }
    }
}
