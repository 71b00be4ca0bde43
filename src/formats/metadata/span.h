/* Private to metadata*.c: a cursor over bytes that cannot leave them.
 *
 * A read past the end gives zero and breaks the span for good, so a caller may read a whole
 * structure and check once. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *at;
    size_t left;
    bool broken;
} Span;

#define SPAN_BROKEN ((Span){.broken = true})

/* The next `length` bytes, which `span` moves past. */
static inline Span span_take(Span *span, uint64_t length)
{
    if (span->at == NULL || length > span->left) {
        *span = SPAN_BROKEN;
        return SPAN_BROKEN;
    }
    Span taken = {span->at, length};
    span->at += length;
    span->left -= length;
    return taken;
}

static inline Span span_from(Span span, uint64_t offset)
{
    span_take(&span, offset);
    return span;
}

static inline Span span_slice(Span span, uint64_t offset, uint64_t length)
{
    span_take(&span, offset);
    return span_take(&span, length);
}

/* Little-endian, 8 bytes at most. */
static inline uint64_t span_read(Span *span, size_t width)
{
    Span bytes = span_take(span, width);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.left; i++)
        value |= (uint64_t)bytes.at[i] << (8 * i);
    return value;
}

static inline uint8_t span_peek(Span span)
{
    return span_read(&span, 1);
}

/* An integer of 1, 2 or 4 bytes, as the first one says (II.23.2). */
static inline uint32_t span_read_packed(Span *span)
{
    uint32_t value = span_read(span, 1);
    if (value < 0x80)
        return value;
    if (value >= 0xE0)
        *span = SPAN_BROKEN;
    size_t more = value < 0xC0 ? 1 : 3;
    for (value &= 0x3F; more > 0; more--)
        value = value << 8 | span_read(span, 1);
    return span->broken ? 0 : value;
}
