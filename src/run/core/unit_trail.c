#include "run/core/unit_trail.h"

#include "base/collections.h"

UnitTrail trail_make(int64_t now)
{
    return (UnitTrail){now, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       g_hash_table_new(NULL, NULL), .last_at = now};
}

void trail_clear(UnitTrail *trail)
{
    g_hash_table_unref(trail->starts);
    g_hash_table_unref(trail->in_request);
}

void trail_begin_request(UnitTrail *trail, int64_t now)
{
    g_hash_table_remove_all(trail->in_request);
    trail->last = NULL;
    trail->last_at = now;
}

void trail_add_result(UnitTrail *trail, const Unit *unit, int64_t now)
{
    if (unit == NULL)
        return;
    if (!g_hash_table_contains(trail->starts, unit))
        g_hash_table_insert(trail->starts, (Unit *)unit, g_memdup2(&trail->last_at, sizeof now));
    g_hash_table_add(trail->in_request, (Unit *)unit);
    trail->last = unit;
    trail->last_at = now;
}

GPtrArray *trail_at_work(const UnitTrail *trail, const GPtrArray *units, GHashTable *open,
                         GHashTable *running)
{
    GPtrArray *at_work = g_ptr_array_new();
    bool is_in_test = g_hash_table_size(running) > 0, has_next = false;
    bool is_between = !is_in_test && !g_hash_table_contains(open, trail->last);
    for (EACH(Unit, unit, units)) {
        /* Where there is no order, any unit may be the next. */
        bool may_be_next = is_between && !has_next && g_hash_table_contains(open, unit);
        has_next |= may_be_next && unit->position > 0;
        if (is_in_test ? g_hash_table_contains(running, unit) : unit == trail->last || may_be_next)
            g_ptr_array_add(at_work, unit);
    }
    return at_work;
}

void trail_add_request(const UnitTrail *trail, GHashTable *units)
{
    TABLE_FOREACH_KEY(trail->in_request, unit)
        g_hash_table_add(units, unit);
}

int64_t trail_began_at(const UnitTrail *trail, GHashTable *units)
{
    int64_t began_at = trail->last_at;
    TABLE_FOREACH(trail->starts, unit, start)
        if (g_hash_table_contains(units, unit))
            began_at = MIN(began_at, *(int64_t *)start);
    return began_at;
}
