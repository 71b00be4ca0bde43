#include "config/connection_string.h"

#include <string.h>

char *connection_string_quote(const char *value)
{
    if (g_regex_match_simple("^[A-Za-z0-9_.@/-]+\\z", value, G_REGEX_RAW, 0))
        return g_strdup(value);
    GString *quoted = g_string_new(value);
    g_string_replace(quoted, "\"", "\"\"", 0);
    return g_string_free(g_string_append_c(g_string_prepend_c(quoted, '"'), '"'), false);
}

static void add_pair(GString *text, const char *key, const char *value)
{
    g_autofree char *quoted = connection_string_quote(value);
    g_string_append_printf(text, ";%s=%s", key, quoted);
}

char *connection_string_for_postgres(int port, const char *database, const char *user,
                                     const char *password)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Host=localhost;Port=%d", port);
    add_pair(text, "Database", database);
    add_pair(text, "Username", user);
    if (password != NULL)
        add_pair(text, "Password", password);
    return g_string_free(text, false);
}

char *connection_string_for_redis(int port, const char *password)
{
    if (password == NULL)
        return g_strdup_printf("localhost:%d", port);
    /* It splits at each comma, and trims the parts. */
    if (g_regex_match_simple(",|^[\\s\\p{Z}]|[\\s\\p{Z}]$", password, 0, 0))
        return NULL;
    return g_strdup_printf("localhost:%d,password=%s", port, password);
}

bool connection_string_is_named(const char *entry, const char *name)
{
    g_autoptr(GString) key = g_string_new_len(entry, (gssize)strcspn(entry, "="));
    g_string_replace(key, ":", "__", 0);
    g_autofree char *wanted = g_strconcat(CONNECTION_PREFIX, name, NULL);
    return g_ascii_strcasecmp(key->str, wanted) == 0;
}
