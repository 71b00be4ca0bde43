#include "run/core/checklist.h"

#include "base/collections.h"

struct Checklist {
    GHashTable *open; /* of Test */
};

Checklist *checklist_new(void)
{
    return NEW(Checklist, g_hash_table_new(NULL, NULL));
}

void checklist_free(Checklist *checklist)
{
    g_hash_table_unref(checklist->open);
    g_free(checklist);
}

void checklist_add(Checklist *checklist, const GPtrArray *units)
{
    for (EACH(Unit, unit, units)) {
        const GPtrArray *tests = unit->tests;
        for (size_t i = 0; i < tests->len; i++)
            g_hash_table_add(checklist->open, tests->pdata[i]);
    }
}

void checklist_tick(Checklist *checklist, const Test *test)
{
    g_hash_table_remove(checklist->open, test);
}

GPtrArray *checklist_open_in(const Checklist *checklist, const GPtrArray *units)
{
    GPtrArray *open = g_ptr_array_new();
    for (EACH(Unit, unit, units)) {
        const GPtrArray *tests = unit->tests;
        for (size_t i = 0; i < tests->len; i++)
            if (g_hash_table_contains(checklist->open, tests->pdata[i]))
                g_ptr_array_add(open, tests->pdata[i]);
    }
    return open;
}

size_t checklist_open_count(const Checklist *checklist)
{
    return g_hash_table_size(checklist->open);
}
