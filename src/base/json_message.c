#include "base/json_message.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* A stretch stands in the parsed text as its index between two of these. It is no character. */
#define MARK "\U0010FFFF"

enum {
    SHORTEST_STRETCH = 64
};

typedef struct {
    const char *at;
    size_t length;
} Stretch;

/* Returns false for a message that may hold the mark itself. */
static bool take_stretches(const char *bytes, size_t length, GString *rest, GArray *stretches)
{
    const char *kept = bytes, *end = bytes + length;
    bool is_inside = false, is_value = false;
    for (const char *at = bytes, *next; at < end; at = next) {
        next = text_skip_ascii(at, end, '"', '\\');
        if (is_inside && is_value && next - at >= SHORTEST_STRETCH) {
            g_string_append(g_string_append_len(rest, kept, at - kept), MARK);
            g_string_append(g_string_append(rest, DECIMAL(stretches->len)), MARK);
            g_array_append_val(stretches, ((Stretch){at, next - at}));
            kept = next;
        }
        if (next == end)
            break;
        bool is_unit = *next == '\\' && end - next >= 6 && next[1] == 'u';
        if (*next == MARK[0] || (is_unit && g_ascii_strncasecmp(next + 2, "DBFF", 4) == 0))
            return false;
        if (*next == '"' && (is_inside = !is_inside))
            is_value = next > bytes && next[-1] == ':';
        next += is_unit ? 6 : MIN(*next == '\\' ? 2 : 1, end - next);
    }
    g_string_append_len(rest, kept, end - kept);
    return true;
}

static void put_back(json_t *value, const GArray *stretches, GString *text)
{
    for (EACH_ITEM(item, value))
        put_back(item, stretches, text);
    for (EACH_KEY(key, value))
        put_back(VALUE_AT(key), stretches, text);
    const char *kept = json_string_value(value);
    if (kept == NULL || strstr(kept, MARK) == NULL)
        return;
    g_string_truncate(text, 0);
    for (char *at; (at = strstr(kept, MARK)) != NULL; kept = at + strlen(MARK)) {
        g_string_append_len(text, kept, at - kept);
        Stretch stretch = g_array_index(stretches, Stretch, strtoul(at + strlen(MARK), &at, 10));
        g_string_append_len(text, stretch.at, (gssize)stretch.length);
    }
    g_string_append(text, kept);
    json_string_setn_nocheck(value, text->str, text->len);
}

json_t *json_parse_message(const char *bytes, size_t length)
{
    g_autoptr(GString) rest = g_string_new(NULL);
    g_autoptr(GArray) stretches = g_array_new(false, false, sizeof(Stretch));
    if (!take_stretches(bytes, length, rest, stretches) || stretches->len == 0)
        return json_parse(bytes, length, NULL);
    json_t *message = json_parse(rest->str, rest->len, NULL);
    put_back(message, stretches, rest);
    return message;
}
