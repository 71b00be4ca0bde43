#include "run/work/custom_units.h"

/* Only a request for each class forces their order, and each costs a discovery. */
#define MAX_ORDERED_CLASSES 8

Unit *custom_unit_new(const Plan *plan, const GPtrArray *tests)
{
    const Test *first = tests->pdata[0];
    const PlannedSuite *planned = plan_suite_of(plan, first->suite);
    const Unit *home = g_hash_table_lookup(planned->unit_of, first);
    Unit *custom = unit_new(first->suite, home != NULL ? home->name : first->class_name);
    custom->needs.network = home != NULL ? home->needs.network : planned->network;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < tests->len; i++) {
        const Unit *unit = g_hash_table_lookup(planned->unit_of, tests->pdata[i]);
        if (g_hash_table_add(seen, tests->pdata[i]))
            g_ptr_array_add(custom->tests, tests->pdata[i]);
        custom->needs.services |= unit != NULL ? unit->needs.services : 0;
        custom->needs.resources |= unit != NULL ? unit->needs.resources : 0;
    }
    return custom;
}

static bool is_same_method(const Test *a, const Test *b)
{
    return a->suite == b->suite && g_str_equal(a->method, b->method) &&
           g_str_equal(a->class_name, b->class_name);
}

/* A row that code makes may have another name in each host, so it brings its method. */
static void add_other(const Plan *plan, GPtrArray *tests, Test *test, const Target *target)
{
    g_ptr_array_add(tests, test);
    if (!test->has_live_data || is_same_method(test, target->tests->pdata[0]) ||
        (tests->len > 1 && is_same_method(test, tests->pdata[tests->len - 2])))
        return;
    const GPtrArray *members =
        g_hash_table_lookup(plan_suite_of(plan, test->suite)->catalog->by_class, test->class_name);
    for (size_t i = 0; i < members->len; i++)
        if (is_same_method(test, members->pdata[i]) && !((Test *)members->pdata[i])->is_explicit)
            g_ptr_array_add(tests, members->pdata[i]);
}

static bool starts_class(const GPtrArray *tests, size_t index)
{
    return index == 0 || !g_str_equal(((Test *)tests->pdata[index - 1])->class_name,
                                      ((Test *)tests->pdata[index])->class_name);
}

static NetworkMode network_of(const Plan *plan, const Test *test)
{
    const Unit *unit = plan_unit_of(plan, test);
    return unit != NULL ? unit->needs.network : (NetworkMode)plan->info->settings->network;
}

GPtrArray *custom_units_of_others(const Plan *plan, const Trial *trial, const Target *target)
{
    const GPtrArray *others = trial->others;
    size_t classes = 0;
    for (size_t i = 0; i < others->len; i++)
        classes += starts_class(others, i);
    GPtrArray *units = g_ptr_array_new_with_free_func((GDestroyNotify)unit_free);
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    for (size_t i = 0; i < others->len; i++) {
        const Test *test = others->pdata[i],
                   *next = i + 1 < others->len ? others->pdata[i + 1] : NULL;
        add_other(plan, tests, others->pdata[i], target);
        if (next == NULL || next->suite != test->suite ||
            network_of(plan, next) != network_of(plan, test) ||
            (trial->kind == TRIAL_AFTER && classes <= MAX_ORDERED_CLASSES &&
             starts_class(others, i + 1))) {
            g_ptr_array_add(units, custom_unit_new(plan, tests));
            g_ptr_array_set_size(tests, 0);
        }
    }
    return units;
}

GPtrArray *custom_units_of_target(const Plan *plan, const Trial *trial, const Target *target)
{
    GPtrArray *units = trial->kind == TRIAL_AFTER
                           ? custom_units_of_others(plan, trial, target)
                           : g_ptr_array_new_with_free_func((GDestroyNotify)unit_free);
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    const Test *first = target->tests->pdata[0];
    for (size_t i = 0;
         (trial->kind == TRIAL_WITH || trial->kind == TRIAL_THREADS) && i < trial->others->len; i++)
        if (((Test *)trial->others->pdata[i])->suite == first->suite)
            add_other(plan, tests, trial->others->pdata[i], target);
    g_ptr_array_extend(tests, target->tests, NULL, NULL);
    Unit *last = custom_unit_new(plan, tests);
    last->needs.network = network_of(plan, first);
    if (trial->kind == TRIAL_OUTSIDE)
        last->needs.services = 0;
    g_ptr_array_add(units, last);
    return units;
}
