#include "config/values.h"

#include "base/secrets.h"

#include <stdbool.h>
#include <string.h>

#define NAME "[\\w.:-]+"

/* The first group of each that takes part in a match is a value. */
static const char *const patterns[] = {
    [VALUES_OF_VARIABLE] = "^[^=]*=(.*)|(.+)",
    /* A value goes on to the next name, outside quotes. */
    [VALUES_OF_PROPERTIES] =
        "\\G(?:^\"|[;,]*)\\s*" NAME "\\s*=((?:\\\\\\\\|\\\\\"|\"(?:\\\\.|[^\"\\\\])*+\"?|"
        "(?![;,]+\\s*" NAME "\\s*=).)*+)|(.+)",
    /* The quotes of a parameter are whatever the shell has left of them. A word such as a=b may be
     * the value of the option before it, so only a setting's path or an option is a name. */
    [VALUES_OF_SETTING] =
        "^\\s*TestRunParameters\\.Parameter\\\\?\\(\\s*name\\s*=[^=]*,(?:\\\\?\\s)*value\\s*=\\s*"
        "(?:\"(.*)\"|\\\\\"(.*)\\\\\"|'(.*)'|(.*?))\\s*\\\\?\\)\\s*\\z|"
        "^\\s*(?:--[\\w-]+|\\w+\\.[\\w.-]+)\\s*=([^=].*)|^--[a-z-]+\\z|(.+)",
};

static bool find_value(const GMatchInfo *match, int *out_start, int *out_end)
{
    for (int group = 1; g_match_info_fetch_pos(match, group, out_start, out_end); group++)
        if (*out_start >= 0)
            return *out_end > *out_start;
    return false;
}

char *values_replace(const char *word, ValuesKind kind, ValueWriter write, void *data)
{
    g_autoptr(GRegex) regex =
        g_regex_new(patterns[kind], G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_CASELESS, 0, NULL);
    GString *out = g_string_new(NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int copied = 0, matched = 0;
    for (g_regex_match(regex, word, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int start, end;
        g_match_info_fetch_pos(match, 0, NULL, &matched);
        if (!find_value(match, &start, &end))
            continue;
        g_autofree char *label = g_strndup(word + copied, start - copied);
        g_autofree char *value = g_strndup(word + start, end - start);
        write(g_string_append(out, label), label, value, data);
        copied = end;
    }
    g_string_append_len(out, word + copied, matched - copied);
    /* Only a word that is too much for the matcher has a rest. */
    if (word[matched] != '\0')
        write(out, "", word + matched, data);
    return g_string_free(out, false);
}

/* A program gets a property without its quotes and %XX, and a variable with its placeholders
 * filled in. */
static void add_secret(GString *out, const char *label, const char *value, void *unused)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^\"|\"$|\\{(?:config|data|database|port|run|env\\.\\w+|[\\d+* ]*lane[\\d+* lane]*)}",
        value, G_REGEX_RAW, 0);
    for (char **part = parts; *part != NULL; part++) {
        g_autofree char *plain = g_uri_unescape_string(*part, NULL);
        secrets_add(*part);
        if (plain != NULL && strcmp(plain, *part) != 0)
            secrets_add(plain);
    }
}

void values_add_secrets(char **words, ValuesKind kind)
{
    for (; words != NULL && *words != NULL; words++)
        g_free(values_replace(*words, kind, add_secret, NULL));
}
