/* Short forms for the usual ways to make and walk GLib's containers. */
#pragma once

#include <glib.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A struct on the heap, from an initialiser: NEW(Point, .x = 1). */
#define NEW(Type, ...) ((Type *)g_memdup2(&(Type){__VA_ARGS__}, sizeof(Type)))

/* `clear` gets the address of each element that leaves it. */
GArray *array_new(size_t element_size, GDestroyNotify clear);

/* Its keys are strings, which it owns. `free_value` may be NULL. */
GHashTable *table_by_text(GDestroyNotify free_value);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names to declare
/* Loops that declare `key` and `value` as void pointers. The table must not change meanwhile. */
#define TABLE_FOREACH(table, key, value)                                                           \
    for (void *key, *value, *key##_iterator = table_iterator(&(GHashTableIter){0}, table);         \
         g_hash_table_iter_next(key##_iterator, &key, &value);)
#define TABLE_FOREACH_KEY(table, key) TABLE_FOREACH(table, key, key##_value)
#define TABLE_FOREACH_VALUE(table, value) TABLE_FOREACH(table, value##_key, value)
GHashTableIter *table_iterator(GHashTableIter *iterator, GHashTable *table);

/* Heads for a `for` that declare `Type *item`: for (EACH(const Test, test, tests)). EACH gives the
 * pointers of a GPtrArray, and EACH_AT the address of each element of a GArray. The array is
 * evaluated once, may grow meanwhile, and counts as empty when it is NULL. */
#define EACH(Type, item, array)                                                                    \
    Type *item, *item##_cursor = (void *)&(Cursor){.pointers = (array)};                           \
    cursor_next_pointer((Cursor *)item##_cursor) && (item = ((Cursor *)item##_cursor)->at, 1);
#define EACH_AT(Type, item, array)                                                                 \
    Type *item, *item##_cursor = (void *)&(Cursor){.elements = (array)};                           \
    cursor_next_element((Cursor *)item##_cursor, sizeof(Type)) &&                                  \
        (item = ((Cursor *)item##_cursor)->at, 1);
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
    const GPtrArray *pointers;
    const GArray *elements;
    size_t next;
    void *at;
} Cursor;

static inline gboolean cursor_next_pointer(Cursor *cursor)
{
    if (cursor->pointers == NULL || cursor->next >= cursor->pointers->len)
        return FALSE;
    cursor->at = cursor->pointers->pdata[cursor->next++];
    return TRUE;
}

static inline gboolean cursor_next_element(Cursor *cursor, size_t size)
{
    const GArray *array = cursor->elements;
    if (array == NULL || cursor->next >= array->len)
        return FALSE;
    cursor->at = array->data + size * cursor->next++;
    return TRUE;
}

void strv_add_printf(GStrvBuilder *list, const char *format, ...) G_GNUC_PRINTF(2, 3);
