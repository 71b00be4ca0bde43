#include "schedule/units.h"

#include "base/collections.h"

#include <string.h>

/* Ties are a forest of names, in which a set's root is the name that maps to nothing. */
static const char *root_of(GHashTable *ties, const char *name)
{
    const char *root = name;
    for (const char *parent; (parent = g_hash_table_lookup(ties, root)) != NULL;)
        root = parent;
    for (const char *next; (next = g_hash_table_lookup(ties, name)) != NULL; name = next)
        g_hash_table_insert(ties, (char *)name, (char *)root);
    return root;
}

/* The root names the unit, so it must not depend on the order of the ties: a collection before a
 * class, then the first in byte order. */
static void tie(GHashTable *ties, const char *left, const char *right)
{
    left = root_of(ties, left);
    right = root_of(ties, right);
    int order = (right[0] == '[') - (left[0] == '[');
    if (order == 0)
        order = strcmp(left, right);
    if (order != 0)
        g_hash_table_insert(ties, (char *)(order < 0 ? right : left),
                            (char *)(order < 0 ? left : right));
}

static void tie_classes(GHashTable *ties, GStringChunk *names, const SuiteRules *rules)
{
    TABLE_FOREACH(rules->classes, name, value) {
        const ClassRules *class = value;
        if (class->collection != NULL) {
            g_autofree char *bracketed = g_strdup_printf("[%s]", class->collection);
            tie(ties, name, g_string_chunk_insert_const(names, bracketed));
        }
        for (size_t i = 0; i < class->needs->len; i++)
            tie(ties, name, class->needs->pdata[i]);
    }
}

static char *unit_name(const Test *test, Split split, GHashTable *ties)
{
    if (split == SPLIT_ASSEMBLY)
        return g_strdup(test->suite->label);
    if (test->suite->protocol == PROTOCOL_COMMAND)
        return g_strdup(test->name);
    /* The rows of a method stay together: only so can rows with changing names be selected. */
    if (split == SPLIT_TEST)
        return test_method_key(test);
    return g_strdup(root_of(ties, test->class_name));
}

void unit_add_key(Unit *unit, const char *key)
{
    if (!g_ptr_array_find_with_equal_func(unit->keys, key, g_str_equal, NULL))
        g_ptr_array_add(unit->keys, g_strdup(key));
}

static void add_key(Unit *unit, const char *kind, const char *name)
{
    g_autofree char *key = g_strconcat(kind, " ", name, NULL);
    unit_add_key(unit, key);
}

static void add_markers(Unit *unit, const SuiteRules *rules, const char *class_name)
{
    if (rules->serial)
        add_key(unit, "suite", unit->suite->label);
    const ClassRules *class = g_hash_table_lookup(rules->classes, class_name);
    if (class == NULL)
        return;
    unit->alone |= class->alone;
    for (size_t i = 0; i < class->keys->len; i++)
        add_key(unit, "key", class->keys->pdata[i]);
}

void units_mark(const GPtrArray *units, const SuiteRules *rules)
{
    for (EACH(Unit, unit, units))
        for (EACH(Test, test, unit->tests))
            add_markers(unit, rules, test->class_name);
}

GPtrArray *units_split(const GPtrArray *tests, const SuiteRules *rules, Split split,
                       bool markers_hold)
{
    g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
    g_autoptr(GHashTable) ties = g_hash_table_new(g_str_hash, g_str_equal);
    if (split == SPLIT_COLLECTION)
        tie_classes(ties, names, rules);

    GPtrArray *units = g_ptr_array_new_with_free_func((GDestroyNotify)unit_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (EACH(Test, test, tests)) {
        g_autofree char *name = unit_name(test, split, ties);
        Unit *unit = g_hash_table_lookup(by_name, name);
        if (unit == NULL) {
            unit = unit_new(test->suite, name);
            g_ptr_array_add(units, unit);
            g_hash_table_insert(by_name, unit->name, unit);
        }
        g_ptr_array_add(unit->tests, test);
        unit->wait_usec += test->is_ignored ? 0 : test->wait_usec;
    }
    if (markers_hold)
        units_mark(units, rules);
    return units;
}

static void split_off_methods(const Unit *unit, GHashTable *chosen, GPtrArray *parts)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (EACH(Test, test, unit->tests)) {
        g_autofree char *method = test_method_key(test);
        const char *name = g_hash_table_contains(chosen, method) ? method : unit->name;
        Unit *part = g_hash_table_lookup(by_name, name);
        if (part == NULL) {
            part = unit_new(unit->suite, name);
            part->alone = unit->alone;
            for (EACH(const char, key, unit->keys))
                unit_add_key(part, key);
            g_ptr_array_add(parts, part);
            g_hash_table_insert(by_name, part->name, part);
        }
        g_ptr_array_add(part->tests, test);
        part->wait_usec += test->is_ignored ? 0 : test->wait_usec;
    }
}

void units_split_off_methods(GPtrArray *units, bool (*is_chosen)(const Test *test, void *data),
                             void *data)
{
    g_autoptr(GHashTable) chosen = table_by_text(NULL);
    for (EACH(const Unit, unit, units))
        for (EACH(const Test, test, unit->tests))
            if (test->suite->protocol != PROTOCOL_COMMAND && !test_has_class_arguments(test) &&
                is_chosen(test, data))
                g_hash_table_add(chosen, test_method_key(test));
    if (g_hash_table_size(chosen) == 0)
        return;
    GPtrArray *parts = g_ptr_array_new();
    for (EACH(const Unit, unit, units))
        split_off_methods(unit, chosen, parts);
    g_ptr_array_set_size(units, 0);
    g_ptr_array_extend_and_steal(units, parts);
}

GPtrArray *units_single_out(const GPtrArray *tests, bool (*is_chosen)(const Test *test, void *data),
                            void *data)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *others = NULL;
    for (EACH(Test, test, tests)) {
        GPtrArray *group = g_hash_table_lookup(by_id, test->id);
        if (group == NULL && test->suite->framework == FRAMEWORK_NUNIT)
            group = g_hash_table_lookup(by_name, test->name);
        bool is_single = group != NULL || is_chosen(test, data);
        group = is_single ? group : others;
        if (group == NULL)
            g_ptr_array_add(groups, group = g_ptr_array_new());
        g_ptr_array_add(group, test);
        others = is_single ? NULL : group;
        if (is_single) {
            g_hash_table_insert(by_id, test->id, group);
            g_hash_table_insert(by_name, test->name, group);
        }
    }
    return groups;
}
