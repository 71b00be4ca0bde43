#include "base/collections.h"

GArray *array_new(size_t element_size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, FALSE, element_size);
    g_array_set_clear_func(array, clear);
    return array;
}

GHashTable *table_by_text(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

GHashTableIter *table_iterator(GHashTableIter *iterator, GHashTable *table)
{
    g_hash_table_iter_init(iterator, table);
    return iterator;
}

void strv_add_printf(GStrvBuilder *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add(list, text);
}
