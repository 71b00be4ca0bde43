#include "base/excerpt.h"
#include "base/collections.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_CONTINUATION_BYTES = 3
};

struct Excerpt {
    size_t limit, half; /* the tail keeps `half`, and the head the rest */
    uint64_t total;
    GString *head;
    GString *tail; /* grows to twice its share, so that trimming it is rare */
};

Excerpt *excerpt_new(size_t limit)
{
    return NEW(Excerpt, limit, limit / 2, 0, g_string_new(NULL), g_string_new(NULL));
}

void excerpt_free(Excerpt *excerpt)
{
    if (excerpt == NULL)
        return;
    g_string_free(excerpt->head, true);
    g_string_free(excerpt->tail, true);
    g_free(excerpt);
}

void excerpt_append(Excerpt *excerpt, const char *bytes, size_t length)
{
    excerpt->total += length;
    size_t to_head = MIN(length, excerpt->limit - excerpt->half - excerpt->head->len);
    size_t to_tail = MIN(length - to_head, excerpt->half);
    g_string_append_len(excerpt->head, bytes, (gssize)to_head);
    g_string_append_len(excerpt->tail, bytes + length - to_tail, (gssize)to_tail);
    if (excerpt->tail->len > 2 * excerpt->half)
        g_string_erase(excerpt->tail, 0, (gssize)(excerpt->tail->len - excerpt->half));
}

bool excerpt_is_whole(const Excerpt *excerpt)
{
    return excerpt->total <= excerpt->limit;
}

char *excerpt_tail(const Excerpt *excerpt, size_t length)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    if (excerpt_is_whole(excerpt))
        g_string_append_len(kept, excerpt->head->str, (gssize)excerpt->head->len);
    g_string_append_len(kept, excerpt->tail->str, (gssize)excerpt->tail->len);
    length = MIN(length, excerpt_is_whole(excerpt) ? kept->len : excerpt->half);
    return g_utf8_make_valid(kept->str + kept->len - length, (gssize)length);
}

/* Narrows the two kept parts so that the cut between them splits no character. */
static void cut_between_characters(const Excerpt *excerpt, size_t *head, size_t *tail)
{
    const char *head_end = excerpt->head->str + *head;
    const char *last = g_utf8_find_prev_char(excerpt->head->str, head_end);
    if (last != NULL && head_end - last < g_utf8_skip[(unsigned char)*last])
        *head -= head_end - last;
    const char *tail_end = excerpt->tail->str + excerpt->tail->len;
    for (int i = 0; i < MAX_CONTINUATION_BYTES && (*(tail_end - *tail) & 0xC0) == 0x80; i++)
        (*tail)--;
}

char *excerpt_text(const Excerpt *excerpt)
{
    if (excerpt->total == 0)
        return NULL;
    size_t head = excerpt->head->len, tail = MIN(excerpt->tail->len, excerpt->half);
    if (!excerpt_is_whole(excerpt))
        cut_between_characters(excerpt, &head, &tail);
    uint64_t dropped = excerpt->total - head - tail;
    g_autoptr(GString) joined = g_string_new_len(excerpt->head->str, (gssize)head);
    if (dropped > 0)
        g_string_append_printf(joined, "\n[lanes left out %" PRIu64 " bytes here]\n", dropped);
    g_string_append_len(joined, excerpt->tail->str + excerpt->tail->len - tail, (gssize)tail);
    return g_utf8_make_valid(joined->str, (gssize)joined->len);
}

char *excerpt_of(const char *text, size_t limit)
{
    if (text == NULL || text[0] == '\0')
        return NULL;
    if (strlen(text) <= limit)
        return g_utf8_make_valid(text, -1);
    g_autoptr(Excerpt) excerpt = excerpt_new(limit);
    excerpt_append(excerpt, text, strlen(text));
    return excerpt_text(excerpt);
}
