/* The head and the tail of a stream of any length. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* How much of a test's output is kept, for each of its two streams. */
#define OUTPUT_LIMIT ((size_t)1 << 20)

typedef struct Excerpt Excerpt;

/* Keeps `limit` bytes: half from the start, half from the end. */
Excerpt *excerpt_new(size_t limit);
void excerpt_free(Excerpt *excerpt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Excerpt, excerpt_free)

void excerpt_append(Excerpt *excerpt, const char *bytes, size_t length);

/* Whether nothing has been left out. */
bool excerpt_is_whole(const Excerpt *excerpt);

/* Valid UTF-8, with a line that says how much was left out; NULL when nothing came. */
char *excerpt_text(const Excerpt *excerpt);

/* The last `length` bytes, or as many as are kept, as valid UTF-8. */
char *excerpt_tail(const Excerpt *excerpt, size_t length);

/* As excerpt_text, for text that is at hand, which may be NULL. */
char *excerpt_of(const char *text, size_t limit);
