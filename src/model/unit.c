#include "model/unit.h"
#include "base/collections.h"

Unit *unit_new(const Suite *suite, const char *name)
{
    return NEW(Unit, .suite = suite, .name = g_strdup(name), .tests = g_ptr_array_new(),
               .expected_usec = UNKNOWN_USEC, .keys = g_ptr_array_new_with_free_func(g_free));
}

void unit_free(Unit *unit)
{
    g_free(unit->name);
    g_free(unit->affected_by);
    g_ptr_array_unref(unit->tests);
    g_ptr_array_unref(unit->keys);
    g_free(unit);
}

int unit_compare_positions(const void *left, const void *right)
{
    int64_t a = (*(Unit *const *)left)->position, b = (*(Unit *const *)right)->position;
    return (a > b) - (a < b);
}
