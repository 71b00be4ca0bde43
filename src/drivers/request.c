#include "drivers/request.h"

#include "base/collections.h"

static void note_whole_parts(Request *request, const GPtrArray *members, GHashTable *held)
{
    g_autoptr(GHashTable) partial = table_by_text(NULL);
    g_autoptr(GPtrArray) seen = g_ptr_array_new_with_free_func(g_free);
    for (EACH(const Test, test, members)) {
        if (test->is_explicit)
            continue;
        if (g_hash_table_contains(held, test))
            g_ptr_array_add(seen, test_method_key(test));
        else
            g_hash_table_add(partial, test_method_key(test));
    }
    for (EACH(const char, key, seen))
        if (!g_hash_table_contains(partial, key))
            g_hash_table_add(request->whole_methods, g_strdup(key));
    if (seen->len > 0 && g_hash_table_size(partial) == 0)
        g_hash_table_add(request->whole_classes, g_strdup(((Test *)members->pdata[0])->class_name));
}

static Request *request_of(const Catalog *catalog, HostMode mode, GPtrArray *tests)
{
    Request *request = request_new(mode, tests);
    g_autoptr(GHashTable) held = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) classes = g_hash_table_new(g_str_hash, g_str_equal);
    for (EACH(Test, test, tests))
        g_hash_table_add(held, test);
    for (EACH(const Test, test, tests)) {
        if (g_hash_table_add(classes, test->class_name))
            note_whole_parts(request, g_hash_table_lookup(catalog->by_class, test->class_name),
                             held);
    }
    return request;
}

GPtrArray *requests_for(const Catalog *catalog, const GPtrArray *tests)
{
    GPtrArray *requests = g_ptr_array_new_with_free_func((GDestroyNotify)request_free);
    Request *all = request_of(catalog, HOST_MODE_ROWS, (GPtrArray *)tests);
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GPtrArray) methods = g_ptr_array_new();
    g_autoptr(GPtrArray) explicit = g_ptr_array_new();
    for (EACH(Test, test, tests)) {
        if (test->is_explicit && catalog->framework->explicit_runs_apart)
            g_ptr_array_add(explicit, test);
        else if (catalog->needs_method_ids && request_has_method(all, test))
            g_ptr_array_add(methods, test);
        else
            g_ptr_array_add(rows, test);
    }
    if (rows->len == tests->len) {
        g_ptr_array_add(requests, all);
        return requests;
    }
    request_free(all);
    GPtrArray *parts[] = {
        [HOST_MODE_ROWS] = rows, [HOST_MODE_METHODS] = methods, [HOST_MODE_EXPLICIT] = explicit};
    for (HostMode mode = 0; mode < G_N_ELEMENTS(parts); mode++)
        if (parts[mode]->len > 0)
            g_ptr_array_add(requests, request_of(catalog, mode, parts[mode]));
    return requests;
}

void selection_make(Selection *selection, const Catalog *catalog, const Request *request)
{
    *selection = (Selection){g_ptr_array_new(), table_by_text(NULL)};
    for (EACH(Test, test, request->tests)) {
        if (catalog->framework->select == NULL ||
            !catalog->framework->select(catalog, request, test, selection->names))
            g_ptr_array_add(selection->tests, test);
    }
}

void selection_clear(Selection *selection)
{
    g_clear_pointer(&selection->tests, g_ptr_array_unref);
    g_clear_pointer(&selection->names, g_hash_table_unref);
}
