/* JSON that comes from and goes to .NET, on top of jansson. */
#pragma once
#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names to declare
/* Heads for a `for`, like EACH: the items of an array, and the keys of an object. Anything else
 * counts as empty. */
#define EACH_ITEM(item, array)                                                                     \
    json_t *item, *item##_cursor = (void *)&(JsonCursor){array};                                   \
    (item = json_cursor_next((JsonCursor *)item##_cursor)) != NULL;
#define EACH_KEY(key, object)                                                                      \
    const char *key = json_object_iter_key(json_object_iter(object));                              \
    key != NULL;                                                                                   \
    key = json_object_iter_key(json_object_iter_next(object, json_object_key_to_iter(key)))
// NOLINTEND(bugprone-macro-parentheses)

/* Only for a key that EACH_KEY gave. */
#define VALUE_AT(key) json_object_iter_value(json_object_key_to_iter(key))

typedef struct {
    const json_t *items;
    size_t next;
} JsonCursor;

static inline json_t *json_cursor_next(JsonCursor *cursor)
{
    return json_array_get(cursor->items, cursor->next++);
}

/* Parses a document. NUL and lone surrogates become substitutes (base/text.h). */
json_t *json_parse(const char *bytes, size_t length, GError **error);

/* The same for a file. */
json_t *json_parse_file(const char *path, GError **error);

/* Appends compact ASCII for a host, with substitutes turned back into what they stand for. */
void json_append_for_host(GString *out, const json_t *value);

/* Appends a string of strict JSON. Invalid bytes become U+FFFD, and substitutes stay as they are.
 */
void json_append_text(GString *out, const char *text);

/* A string from any bytes, or JSON null for NULL. */
json_t *json_text(const char *text);

/* Members by type. A missing one, one of another type or a NULL object gives NULL, 0 or false. */
const char *json_get_string(const json_t *object, const char *key);
int64_t json_get_integer(const json_t *object, const char *key);
bool json_get_bool(const json_t *object, const char *key);

/* For configuration, whose keys .NET matches without regard to case. A path is keys joined by '/'.
 * Both give NULL for what is missing. */
const char *json_key_any_case(const json_t *object, const char *key);
json_t *json_find_any_case(const json_t *object, const char *path);

/* A string, a number or a boolean as .NET's configuration spells it; otherwise NULL. */
char *json_scalar_text(const json_t *value);
