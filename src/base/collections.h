/* Short forms for the usual ways to make and walk GLib's containers. */
#pragma once

#include <glib.h>

/* `clear` gets the address of each element that leaves it. */
GArray *array_new(size_t element_size, GDestroyNotify clear);

/* Its keys are strings, which it owns. `free_value` may be NULL. */
GHashTable *table_by_text(GDestroyNotify free_value);

/* Loops that declare `key` and `value` as void pointers. The table must not change meanwhile. */
#define TABLE_FOREACH(table, key, value)                                                           \
    for (void *key, *value, *key##_iterator = table_iterator(&(GHashTableIter){0}, table);         \
         g_hash_table_iter_next(key##_iterator, &key, &value);)
#define TABLE_FOREACH_KEY(table, key) TABLE_FOREACH(table, key, key##_value)
#define TABLE_FOREACH_VALUE(table, value) TABLE_FOREACH(table, value##_key, value)
GHashTableIter *table_iterator(GHashTableIter *iterator, GHashTable *table);

void strv_add_printf(GStrvBuilder *list, const char *format, ...) G_GNUC_PRINTF(2, 3);
