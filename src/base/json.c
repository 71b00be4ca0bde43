#include "base/json.h"

#include "base/text.h"

#include <string.h>

enum {
    ESCAPE_LENGTH = 6
};

/* The UTF-16 unit of the \uXXXX at `at`, or -1 when there is none. */
static int32_t escaped_unit(const char *at, const char *end)
{
    if (end - at < ESCAPE_LENGTH || at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < ESCAPE_LENGTH; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(at[i]);
    }
    return unit;
}

/* The character of the escaped surrogate pair at `at`, or 0. */
static gunichar escaped_pair(const char *at, const char *end)
{
    int32_t high = escaped_unit(at, end);
    if (high < 0xD800 || high > 0xDBFF)
        return 0;
    int32_t low = escaped_unit(at + ESCAPE_LENGTH, end);
    if (low < 0xDC00 || low > 0xDFFF)
        return 0;
    return 0x10000 + ((gunichar)(high - 0xD800) << 10) + (gunichar)(low - 0xDC00);
}

/* A copy with substitutes for the escapes that jansson refuses, or NULL when there are none. */
static GString *with_substitutes(const char *bytes, size_t length)
{
    GString *copy = NULL;
    const char *end = bytes + length;
    const char *kept = bytes;
    for (const char *at = bytes; at < end && (at = memchr(at, '\\', end - at)) != NULL;) {
        int32_t unit = escaped_unit(at, end);
        if (escaped_pair(at, end) != 0) {
            at += 2 * ESCAPE_LENGTH;
        } else if (unit == 0 || (unit >= 0xD800 && unit <= 0xDFFF)) {
            if (copy == NULL)
                copy = g_string_sized_new(length);
            g_string_append_len(copy, kept, at - kept);
            g_string_append_unichar(copy, unit == 0 ? TEXT_SUBSTITUTE_NUL
                                                    : TEXT_SUBSTITUTE_SURROGATES + unit - 0xD800);
            kept = at += ESCAPE_LENGTH;
        } else {
            at += MIN(2, end - at);
        }
    }
    return copy == NULL ? NULL : g_string_append_len(copy, kept, end - kept);
}

json_t *json_parse(const char *bytes, size_t length, GError **error)
{
    g_autoptr(GString) copy = with_substitutes(bytes, length);
    json_error_t problem;
    json_t *value = copy != NULL ? json_loadb(copy->str, copy->len, 0, &problem)
                                 : json_loadb(bytes, length, 0, &problem);
    if (value != NULL)
        return value;
    /* What jansson quotes from the document may be a secret. */
    const char *quotation = strstr(problem.text, " near ");
    return fail_null(error, EXIT_SETUP, "invalid JSON at line %d: %.*s", problem.line,
                     quotation != NULL ? (int)(quotation - problem.text) : JSON_ERROR_TEXT_LENGTH,
                     problem.text);
}

json_t *json_parse_file(const char *path, GError **error)
{
    g_autofree char *bytes = NULL;
    size_t length;
    return g_file_get_contents(path, &bytes, &length, error) ? json_parse(bytes, length, error)
                                                             : NULL;
}

void json_append_for_host(GString *out, const json_t *value)
{
    g_autofree char *dumped = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    const char *end = dumped + strlen(dumped);
    const char *kept = dumped;
    for (const char *at = dumped; (at = strchr(at, '\\')) != NULL;) {
        int32_t unit = text_substituted_unit(escaped_pair(at, end));
        if (unit < 0) {
            at += 2;
            continue;
        }
        g_string_append_len(out, kept, at - kept);
        g_string_append_printf(out, "\\u%04X", (unsigned)unit);
        kept = at += 2 * ESCAPE_LENGTH;
    }
    g_string_append_len(out, kept, end - kept);
}

json_t *json_text(const char *text)
{
    if (text == NULL)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

const char *json_get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool json_get_bool(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_true(value);
}

const char *json_key_any_case(const json_t *object, const char *key)
{
    const char *found = NULL;
    for (EACH_KEY(name, (json_t *)object))
        found = g_ascii_strcasecmp(name, key) == 0 ? name : found;
    return found;
}

json_t *json_find_any_case(const json_t *object, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, "/", -1);
    for (char **key = keys; *key != NULL && object != NULL; key++) {
        const char *name = json_key_any_case(object, *key);
        object = name != NULL ? json_object_get(object, name) : NULL;
    }
    return (json_t *)object;
}

char *json_scalar_text(const json_t *value)
{
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "True" : "False");
    return json_is_number(value) ? json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))
                                 : g_strdup(json_string_value(value));
}

/* Beyond what JSON demands, all that some reader of lines takes for the end of one. */
static bool ends_string_or_line(gunichar character)
{
    return character < ' ' || character == '"' || character == '\\' || character == 0x85 ||
           character == 0x2028 || character == 0x2029;
}

static void append_as_escape(GString *out, gunichar character)
{
    static const char *const brief[] = {
        ['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\"};
    if (character < G_N_ELEMENTS(brief) && brief[character] != NULL)
        g_string_append(out, brief[character]);
    else
        g_string_append_printf(out, "\\u%04X", character);
}

/* Every byte that tests print passes through here, so it builds no tree and copies once. */
void json_append_text(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    const char *kept = text;
    const char *at = text, *end = text + strlen(text);
    while (*(at = text_skip_ascii(at, end, '"', '\\')) != '\0') {
        gunichar character = g_utf8_get_char_validated(at, -1);
        bool valid = character <= 0x10FFFF;
        const char *next = valid ? g_utf8_next_char(at) : at + 1;
        if (!valid || ends_string_or_line(character)) {
            g_string_append_len(out, kept, at - kept);
            append_as_escape(out, valid ? character : 0xFFFD);
            kept = next;
        }
        at = next;
    }
    g_string_append_len(out, kept, at - kept);
    g_string_append_c(out, '"');
}
