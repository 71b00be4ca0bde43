/* Text as lanes keeps it: valid UTF-8 without NUL.
 *
 * A .NET string may hold NUL or a lone surrogate, which such text cannot. Each is kept as a
 * substitute from private plane 16, turned back for a host (base/json.h) and spelled out for
 * people.
 */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define TEXT_SUBSTITUTE_NUL 0x10F7FDU
#define TEXT_SUBSTITUTE_SURROGATES 0x10F7FEU /* and the 2,047 after it */

typedef enum {
    TEXT_LINE,  /* a name: line breaks and tabs are spelled out too */
    TEXT_BLOCK, /* output: keeps LF and tab, and CR LF becomes LF */
} TextShape;

/* Appends `text`, which may be any bytes, so that it is safe for a terminal and legal in XML:
 * control characters, substitutes and U+FFFE/F become \uXXXX, and invalid bytes U+FFFD. */
void text_append_printable(GString *out, const char *text, TextShape shape);
char *text_printable(const char *text, TextShape shape);

/* The UTF-16 unit that `character` stands in for, or -1. */
int32_t text_substituted_unit(gunichar character);

/* The candidate that takes the fewest edits to become `word`, ignoring ASCII case; NULL when there
 * is none. `candidates` ends in NULL. `out_distance` may be NULL. */
const char *text_nearest(const char *word, const char *const *candidates, size_t *out_distance);

/* "12 ms", "3.4 s", "2m05s", "1h02m". */
char *text_duration(int64_t usec);

static inline double usec_to_seconds(int64_t usec)
{
    return (double)usec / G_USEC_PER_SEC;
}

/* A number as text, which lasts until the end of the block. */
#define DECIMAL(number) text_decimal((char[sizeof "-9223372036854775808"]){0}, number)
const char *text_decimal(char *buffer, long long number);

/* "300 MiB", "1.5 GiB". */
char *text_size(int64_t bytes);

/* One word for a POSIX shell, quoted only where it has to be. */
char *text_shell_word(const char *word);

/* For "%zu test%s". */
const char *text_plural(size_t count);

static inline bool text_is_empty(const char *text)
{
    return text == NULL || text[0] == '\0';
}

static inline bool text_is_blank(const char *text)
{
    return text == NULL || text[strspn(text, " \t\r\n")] == '\0';
}

/* The length of the UTF-8 byte order mark that the bytes start with, or 0. */
static inline size_t text_bom_length(const char *bytes, size_t length)
{
    return length >= 3 && memcmp(bytes, "\uFEFF", 3) == 0 ? 3 : 0;
}

/* Whether it is that word, without regard to ASCII case. `text` may be NULL. */
bool text_is_word(const char *text, const char *word);

/* Whether the regular expression is found in it, without regard to case. `text` may be NULL. */
bool text_matches(const char *pattern, const char *text);

/* The same, for a pattern that is used often. `*compiled` starts as NULL, and keeps it. */
bool text_matches_cached(GRegex **compiled, const char *pattern, const char *text);

/* Whether all of it fits one of the patterns, which may have * and ?. */
bool text_matches_any_glob(const char *const *patterns, const char *text);

/* Frees *text, and sets it to a copy of `value`, which may be NULL. */
void text_set(char **text, const char *value);

/* An ISO 8601 time in microseconds since the Unix epoch, or 0. `text` may be NULL. A time that
 * states no zone is in UTC with `assumes_utc`, and is otherwise refused. */
int64_t text_iso_time(const char *text, bool assumes_utc);

/* Overwrites what stands between "://" and the last "@" with stars. */
void text_hide_logins(char *word);

/* The first byte that is below a space, is not ASCII or is one of the two stops; or else `end`. It
 * takes 16 at a time, since all that tests print passes through it four times. */
const char *text_skip_ascii(const char *at, const char *end, char stop, char other_stop);
