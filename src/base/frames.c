#include "base/frames.h"

#include <stdint.h>
#include <string.h>

enum {
    MAX_LEB128_BYTES = 5,
    MAX_HEADER_BYTES = 4096,
};

static FrameStatus body_at(size_t start, uint64_t size, size_t available, size_t *offset,
                           size_t *length)
{
    if (size > FRAME_MAX_LENGTH)
        return FRAME_INVALID;
    if (available - start < size)
        return FRAME_PARTIAL;
    *offset = start;
    *length = size;
    return FRAME_COMPLETE;
}

static FrameStatus leb128_find(const char *bytes, size_t available, size_t *offset, size_t *length)
{
    uint64_t size = 0;
    for (size_t i = 0; i < MAX_LEB128_BYTES; i++) {
        if (i == available)
            return FRAME_PARTIAL;
        size |= (uint64_t)(bytes[i] & 0x7F) << (7 * i);
        if ((bytes[i] & 0x80) == 0)
            return body_at(i + 1, size, available, offset, length);
    }
    return FRAME_INVALID;
}

static void leb128_append(GString *out, size_t length)
{
    for (; length >= 0x80; length >>= 7)
        g_string_append_c(out, (char)(length | 0x80));
    g_string_append_c(out, (char)length);
}

static FrameStatus headers_find(const char *bytes, size_t available, size_t *offset, size_t *length)
{
    static const char name[] = "Content-Length:";
    const char *limit = bytes + MIN(available, MAX_HEADER_BYTES);
    guint64 size = UINT64_MAX;
    for (const char *line = bytes, *end; (end = memchr(line, '\n', limit - line)) != NULL;
         line = end + 1) {
        g_autofree char *header = g_strstrip(g_strndup(line, end - line));
        if (header[0] == '\0')
            return body_at(end + 1 - bytes, size, available, offset, length);
        if (g_ascii_strncasecmp(header, name, strlen(name)) == 0 &&
            !g_ascii_string_to_unsigned(g_strchug(header + strlen(name)), 10, 0, UINT64_MAX, &size,
                                        NULL))
            return FRAME_INVALID;
    }
    return available < MAX_HEADER_BYTES ? FRAME_PARTIAL : FRAME_INVALID;
}

static void headers_append(GString *out, size_t length)
{
    g_string_append_printf(out, "Content-Length: %zu\r\n\r\n", length);
}

const Framing framing_leb128 = {leb128_find, leb128_append};
const Framing framing_headers = {headers_find, headers_append};
