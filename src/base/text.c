#include "base/text.h"

#include <glib/gprintf.h>
#include <stddef.h>

int32_t text_substituted_unit(gunichar character)
{
    if (character == TEXT_SUBSTITUTE_NUL)
        return 0;
    if (character >= TEXT_SUBSTITUTE_SURROGATES && character < TEXT_SUBSTITUTE_SURROGATES + 0x800)
        return (int32_t)(character - TEXT_SUBSTITUTE_SURROGATES + 0xD800);
    return -1;
}

const char *text_skip_ascii(const char *at, const char *end, char stop, char other_stop)
{
    typedef signed char Block __attribute__((vector_size(16)));
    for (Block block; end - at >= (ptrdiff_t)sizeof block; at += sizeof block) {
        memcpy(&block, at, sizeof block);
        Block stops =
            (block < ' ') | (block == (signed char)stop) | (block == (signed char)other_stop);
        uint64_t halves[2];
        memcpy(halves, &stops, sizeof halves);
        if ((halves[0] | halves[1]) != 0)
            break;
    }
    while (at < end && (signed char)*at >= ' ' && *at != stop && *at != other_stop)
        at++;
    return at;
}

static const char *skip_printable_ascii(const char *at, const char *end)
{
    return text_skip_ascii(at, end, '\x7F', '\x7F');
}

void text_append_printable(GString *out, const char *text, TextShape shape)
{
    const char *rest = skip_printable_ascii(text, text + strlen(text));
    g_string_append_len(out, text, rest - text);
    if (*rest == '\0')
        return;
    g_autofree char *valid = g_utf8_make_valid(rest, -1);
    const char *kept = valid;
    const char *at = valid, *end = valid + strlen(valid);
    for (; *(at = skip_printable_ascii(at, end)) != '\0'; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (shape == TEXT_BLOCK && (character == '\n' || character == '\t'))
            continue;
        int32_t unit = text_substituted_unit(character);
        if (g_unichar_iscntrl(character) || character == 0xFFFE || character == 0xFFFF)
            unit = (int32_t)character;
        if (unit < 0)
            continue;
        g_string_append_len(out, kept, at - kept);
        kept = g_utf8_next_char(at);
        if (shape != TEXT_BLOCK || character != '\r' || *kept != '\n')
            g_string_append_printf(out, "\\u%04X", (unsigned)unit);
    }
    g_string_append_len(out, kept, at - kept);
}

char *text_printable(const char *text, TextShape shape)
{
    GString *out = g_string_new(NULL);
    text_append_printable(out, text, shape);
    return g_string_free(out, false);
}

/* Levenshtein distance, or `bound` as soon as it cannot be less. */
static size_t edit_distance(const char *left, const char *right, size_t bound)
{
    size_t width = strlen(right);
    g_autofree size_t *row = g_new(size_t, width + 1);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; left[i] != '\0'; i++) {
        size_t diagonal = row[0];
        size_t least = row[0] = i + 1;
        for (size_t j = 0; j < width; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(left[i]) != g_ascii_tolower(right[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
            least = MIN(least, row[j + 1]);
        }
        if (least >= bound)
            return bound;
    }
    return row[width];
}

const char *text_nearest(const char *word, const char *const *candidates, size_t *out_distance)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; *candidates != NULL; candidates++) {
        size_t distance = edit_distance(*candidates, word, least);
        if (distance < least) {
            least = distance;
            nearest = *candidates;
        }
    }
    if (out_distance != NULL)
        *out_distance = least;
    return nearest;
}

char *text_duration(int64_t usec)
{
    long long seconds = (usec + G_USEC_PER_SEC / 2) / G_USEC_PER_SEC;
    long long tenths = (usec + 50000) / 100000;
    if (usec < 999500)
        return g_strdup_printf("%lld ms", (long long)(usec + 500) / 1000);
    if (tenths < 600)
        return g_strdup_printf("%lld.%lld s", tenths / 10, tenths % 10);
    if (seconds < 3600)
        return g_strdup_printf("%lldm%02llds", seconds / 60, seconds % 60);
    return g_strdup_printf("%lldh%02lldm", seconds / 3600, seconds / 60 % 60);
}

char *text_shell_word(const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=:,./@%";
    if (word[0] != '\0' && word[strspn(word, plain)] == '\0')
        return g_strdup(word);
    return g_shell_quote(word);
}

const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

void text_hide_logins(char *word)
{
    char *scheme = strstr(word, "://"), *at = strrchr(word, '@');
    if (scheme != NULL && at != NULL && at > scheme)
        memset(scheme + 3, '*', at - scheme - 3);
}

const char *text_decimal(char *buffer, long long number)
{
    g_sprintf(buffer, "%lld", number);
    return buffer;
}

char *text_size(int64_t bytes)
{
    return bytes < 1 << 30 ? g_strdup_printf("%d MiB", (int)(bytes >> 20))
                           : g_strdup_printf("%.1f GiB", (double)bytes / (1 << 30));
}

bool text_is_word(const char *text, const char *word)
{
    return text != NULL && g_ascii_strcasecmp(text, word) == 0;
}

bool text_matches(const char *pattern, const char *text)
{
    return text != NULL && g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

bool text_matches_cached(GRegex **compiled, const char *pattern, const char *text)
{
    if (*compiled == NULL)
        *compiled =
            g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL);
    return text != NULL && g_regex_match(*compiled, text, 0, NULL);
}

bool text_matches_any_glob(const char *const *patterns, const char *text)
{
    for (; *patterns != NULL; patterns++)
        if (g_pattern_match_simple(*patterns, text))
            return true;
    return false;
}

void text_set(char **text, const char *value)
{
    g_autofree char *old = *text; /* `value` may point into it */
    *text = g_strdup(value);
}

int64_t text_iso_time(const char *text, bool assumes_utc)
{
    g_autoptr(GTimeZone) utc = assumes_utc ? g_time_zone_new_utc() : NULL;
    g_autoptr(GDateTime) time = text == NULL ? NULL : g_date_time_new_from_iso8601(text, utc);
    if (time == NULL)
        return 0;
    return MAX(g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time), 0);
}
