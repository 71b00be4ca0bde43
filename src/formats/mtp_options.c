#include "formats/mtp_options.h"

#include <string.h>

static const char *read_word(const char *at, GString *word)
{
    for (bool is_quoted = false; *at != '\0' && (is_quoted || !g_ascii_isspace(*at));) {
        size_t slashes = strspn(at, "\\");
        bool before_quote = at[slashes] == '"';
        g_string_append_len(word, at, (gssize)(before_quote ? slashes / 2 : slashes));
        at += slashes;
        if (!before_quote) {
            if (slashes == 0)
                g_string_append_c(word, *at++);
        } else if (slashes % 2 == 1 || (is_quoted && at[1] == '"')) {
            g_string_append_c(word, '"');
            at += slashes % 2 == 1 ? 1 : 2;
        } else {
            is_quoted = !is_quoted;
            at++;
        }
    }
    return at;
}

char **command_line_split(const char *text)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *at = text; *at != '\0';) {
        if (g_ascii_isspace(*at)) {
            at++;
            continue;
        }
        g_autoptr(GString) word = g_string_new(NULL);
        at = read_word(at, word);
        g_strv_builder_add(words, word->str);
    }
    return g_strv_builder_end(words);
}

static bool split_response_line(const char *line, GStrvBuilder *words)
{
    g_autoptr(GString) word = g_string_new(NULL);
    bool is_quoted = false, has_word = false;
    for (const char *at = line;; at++) {
        if (*at == '\0' || (!is_quoted && g_ascii_isspace(*at))) {
            if (has_word)
                g_strv_builder_add(words, word->str);
            if (*at == '\0')
                return !is_quoted;
            g_string_truncate(word, 0);
            has_word = false;
            continue;
        }
        has_word = true;
        if (*at == '"')
            is_quoted = !is_quoted;
        else
            g_string_append_c(word, *at);
    }
}

char **response_file_split(const char *text)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    for (char **line = lines; *line != NULL; line++)
        if (*g_strstrip(*line) != '#' && !split_response_line(*line, words))
            return NULL;
    return g_strv_builder_end(words);
}

static bool is_enclosed(const char *text, char quote)
{
    size_t length = strlen(text);
    return length >= 2 && text[0] == quote && text[length - 1] == quote;
}

/* The platform takes off the quotes that no shell has. */
static json_t *unquoted(const char *word)
{
    g_autofree char *bare = g_strstrip(g_strdup(word));
    bool has_escapes = is_enclosed(bare, '"');
    if (!has_escapes && !is_enclosed(bare, '\''))
        return json_text(bare);
    bare[strlen(bare) - 1] = '\0';
    g_autoptr(GString) value = g_string_new(NULL);
    for (const char *at = bare + 1; *at != '\0'; at++) {
        at += has_escapes && at[0] == '\\' && at[1] != '\0' && strchr("\\\"$`", at[1]) != NULL;
        g_string_append_c(value, *at);
    }
    return json_text(value->str);
}

json_t *mtp_options_parse(const char *const *words, GError **error)
{
    g_autoptr(json_t) options = json_object();
    json_t *values = NULL;
    for (; *words != NULL; words++) {
        const char *value = *words;
        size_t dashes = strspn(value, "-");
        if ((dashes == 1 || dashes == 2) && value[dashes] != '\0') {
            size_t end = strcspn(value, "=:");
            g_autofree char *lower = g_ascii_strdown(value + dashes, (gssize)(end - dashes));
            g_autofree char *name = g_utf8_make_valid(lower, -1);
            if ((values = json_object_get(options, name)) == NULL)
                json_object_set_new(options, name, values = json_array());
            value = value[end] != '\0' ? value + end + 1 : NULL;
        }
        if (values == NULL)
            return fail_null(error, EXIT_USAGE,
                             "the first word is no option; options start with --");
        if (value != NULL)
            json_array_append_new(values, unquoted(value));
    }
    return g_steal_pointer(&options);
}

void mtp_option_append(GPtrArray *words, const char *name, const json_t *values)
{
    g_ptr_array_add(words, g_strconcat("--", name, NULL));
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *value = json_string_value(json_array_get(values, i));
        GString *word = g_string_new(value);
        if (word->len > 0 && (strchr("-@'\"", value[0]) != NULL || g_ascii_isspace(value[0]) ||
                              g_ascii_isspace(value[word->len - 1]))) {
            g_string_replace(word, "\\", "\\\\", 0);
            g_string_replace(word, "\"", "\\\"", 0);
            g_string_append_c(g_string_prepend_c(word, '"'), '"');
        }
        g_ptr_array_add(words, g_string_free(word, false));
    }
}
