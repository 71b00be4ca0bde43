#include "drivers/vstest_keys.h"

#include <stdbool.h>
#include <string.h>

/* Neither can stand inside a string, where a quote is escaped. */
#define START "{\"Key\":{\"Id\":\""
#define END "},\"Value\":"
#define LENGTH(literal) (sizeof(literal) - 1)

typedef struct {
    char id[128];
    const char *description;
    size_t length;
} Key;

/* Finds the next key from `at` on whose id is a plain word. */
static bool find_key(const char *at, const char *end, Key *key)
{
    while ((at = memmem(at, end - at, START, LENGTH(START))) != NULL) {
        size_t length = 0;
        for (at += LENGTH(START); at < end && length + 1 < sizeof key->id &&
                                  (g_ascii_isalnum(*at) || *at == '.' || *at == '_');)
            key->id[length++] = *at++;
        key->id[length] = '\0';
        const char *close = at < end && *at == '"' ? memchr(at, '}', end - at) : NULL;
        if (close != NULL && (size_t)(end - close) >= LENGTH(END) &&
            memcmp(close, END, LENGTH(END)) == 0) {
            key->description = at + 1;
            key->length = close - key->description;
            return true;
        }
    }
    return false;
}

void vstest_keys_shorten(VstestKeys *keys, const char *json, size_t length, GString *out)
{
    const char *kept = json, *end = json + length;
    Key key;
    for (const char *at = json; find_key(at, end, &key); at = key.description + key.length) {
        char *known = g_hash_table_lookup(keys, key.id);
        if (known == NULL)
            g_hash_table_insert(keys, g_strdup(key.id),
                                known = g_strndup(key.description, key.length));
        if (strlen(known) != key.length || memcmp(known, key.description, key.length) != 0)
            continue;
        g_string_append_len(out, kept, key.description - kept);
        kept = key.description + key.length;
    }
    g_string_append_len(out, kept, end - kept);
}

void vstest_keys_restore(VstestKeys *keys, const char *json, size_t length, GString *out)
{
    const char *kept = json, *end = json + length;
    Key key;
    for (const char *at = json; find_key(at, end, &key); at = key.description + key.length) {
        const char *known = key.length == 0 ? g_hash_table_lookup(keys, key.id) : NULL;
        if (known == NULL)
            continue;
        g_string_append(g_string_append_len(out, kept, key.description - kept), known);
        kept = key.description;
    }
    g_string_append_len(out, kept, end - kept);
}
