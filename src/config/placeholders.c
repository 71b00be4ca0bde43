#include "config/placeholders.h"

#include <inttypes.h>
#include <string.h>

#define VARIABLE_PREFIX "env."

static bool read_factor(char *text, int lane, int64_t *out)
{
    *out = lane;
    return strcmp(g_strstrip(text), "lane") == 0 ||
           g_ascii_string_to_signed(text, 10, 0, INT32_MAX, out, NULL);
}

static char *evaluate(const char *formula, int lane)
{
    int64_t sum = 0;
    g_auto(GStrv) terms = g_strsplit(formula, "+", -1);
    for (char **term = terms; *term != NULL; term++) {
        int64_t product = 1, value;
        g_auto(GStrv) factors = g_strsplit(*term, "*", -1);
        for (char **factor = factors; *factor != NULL; factor++)
            if (!read_factor(*factor, lane, &value) ||
                __builtin_mul_overflow(product, value, &product))
                return NULL;
        if (factors[0] == NULL || __builtin_add_overflow(sum, product, &sum))
            return NULL;
    }
    return g_strdup_printf("%" PRId64, sum);
}

static char *value_of(const char *name, const Placeholders *values)
{
    if (strcmp(name, "config") == 0)
        return g_strdup(values->config);
    if (strcmp(name, "run") == 0)
        return g_strdup(values->run);
    if (strcmp(name, "database") == 0)
        return g_strdup(values->database);
    if (g_str_has_prefix(name, VARIABLE_PREFIX))
        return g_strdup(g_environ_getenv(values->environment, name + strlen(VARIABLE_PREFIX)));
    if (strcmp(name, "data") == 0)
        return g_strdup(values->data);
    if (strcmp(name, "port") == 0)
        return values->port != 0 ? g_strdup_printf("%d", values->port) : NULL;
    return strstr(name, "lane") != NULL ? evaluate(name, values->lane) : NULL;
}

/* What stands between the braces that open at `at`, or NULL. */
static char *name_at(const char *text, const char *at)
{
    size_t length = *at == '{' && (at == text || at[-1] != '$') ? strcspn(at + 1, "{}") : 0;
    return length > 0 && at[length + 1] == '}' ? g_strndup(at + 1, length) : NULL;
}

char *placeholders_expand(const char *text, const Placeholders *values)
{
    GString *out = g_string_new(NULL);
    for (const char *at = text; *at != '\0'; at++) {
        g_autofree char *name = name_at(text, at);
        g_autofree char *value = name != NULL ? value_of(name, values) : NULL;
        if (value == NULL) {
            g_string_append_c(out, *at);
            continue;
        }
        g_string_append(out, value);
        at += strlen(name) + 1;
    }
    return g_string_free(out, false);
}

bool placeholders_include(char *const *words, const char *name)
{
    for (; words != NULL && *words != NULL; words++) {
        for (const char *at = *words; *at != '\0'; at++) {
            g_autofree char *found = name_at(*words, at);
            if (g_strcmp0(found, name) == 0)
                return true;
        }
    }
    return false;
}

void placeholders_add_variables(GStrvBuilder *names, const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        g_autofree char *name = name_at(text, at);
        if (name != NULL && g_regex_match_simple("^env\\.\\w+$", name, G_REGEX_RAW, 0))
            g_strv_builder_add(names, name + strlen(VARIABLE_PREFIX));
    }
}
