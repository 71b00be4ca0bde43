#include "base/frames.h"

#include <string.h>

/* Looks at an exact copy, so that the sanitizer sees a read past the end. */
static FrameStatus find(const Framing *framing, const char *bytes, size_t available, size_t *offset,
                        size_t *length)
{
    g_autofree char *copy = g_malloc(MAX(available, 1));
    memcpy(copy, bytes, available);
    return framing->find(copy, available, offset, length);
}

static FrameStatus status_of(const Framing *framing, const char *text)
{
    size_t offset, length;
    return find(framing, text, strlen(text), &offset, &length);
}

static void check_header(const Framing *framing, size_t length, const char *expected)
{
    g_autoptr(GString) header = g_string_new(NULL);
    framing->append_header(header, length);
    g_assert_cmpstr(header->str, ==, expected);
}

static void test_written_headers(void)
{
    check_header(&framing_leb128, 127, "\x7F");
    check_header(&framing_leb128, 128, "\x80\x01");
    check_header(&framing_leb128, 624485, "\xE5\x8E\x26");
    check_header(&framing_headers, 624485, "Content-Length: 624485\r\n\r\n");
}

static void test_round_trip(const void *data)
{
    const Framing *framing = data;
    static const size_t sizes[] = {0, 1, 127, 128, 129, 16383, 16384, 2097151, 2097152};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(GString) wire = g_string_new(NULL);
        framing->append_header(wire, sizes[i]);
        size_t header = wire->len, whole = header + sizes[i], offset, length;
        g_autofree char *body_and_more = g_strnfill(sizes[i] + 1, '\n');
        g_string_append(wire, body_and_more);
        for (size_t cut = 0; cut < header; cut++)
            g_assert_cmpint(find(framing, wire->str, cut, &offset, &length), ==, FRAME_PARTIAL);
        g_assert_cmpint(find(framing, wire->str, whole - 1, &offset, &length), ==, FRAME_PARTIAL);
        for (size_t cut = whole; cut <= wire->len; cut++) {
            g_assert_cmpint(find(framing, wire->str, cut, &offset, &length), ==, FRAME_COMPLETE);
            g_assert_cmpuint(offset, ==, header);
            g_assert_cmpuint(length, ==, sizes[i]);
        }
    }
}

static void test_length_limit(const void *data)
{
    const Framing *framing = data;
    g_autoptr(GString) most = g_string_new(NULL);
    g_autoptr(GString) beyond = g_string_new(NULL);
    framing->append_header(most, FRAME_MAX_LENGTH);
    framing->append_header(beyond, FRAME_MAX_LENGTH + 1);
    g_assert_cmpint(status_of(framing, most->str), ==, FRAME_PARTIAL);
    g_assert_cmpint(status_of(framing, beyond->str), ==, FRAME_INVALID);
}

static void test_header_spellings(void)
{
    static const char *const frames[] = {
        "Content-Length: 2\r\nContent-Type: application/testingplatform\r\n\r\n{}",
        "Content-Type: application/testingplatform\nContent-Length: 2\n\n{}",
        "content-length:2 \r\n\r\n{}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
        size_t offset, length;
        g_assert_cmpint(find(&framing_headers, frames[i], strlen(frames[i]), &offset, &length), ==,
                        FRAME_COMPLETE);
        g_assert_cmpmem(frames[i] + offset, length, "{}", 2);
    }
}

static void test_invalid(void)
{
    g_autofree char *endless = g_strnfill(5000, 'x');
    const char *const headers[] = {
        "\r\n",
        "Content-Type: text\r\n\r\n",
        "Content-Length:\r\n",
        "Content-Length: -1\r\n",
        "Content-Length: 2x\r\n",
        "Content-Length: 99999999999999999999\r\n",
        endless,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        g_assert_cmpint(status_of(&framing_headers, headers[i]), ==, FRAME_INVALID);
    g_assert_cmpint(status_of(&framing_leb128, "\x80\x80\x80\x80\x80"), ==, FRAME_INVALID);
}

/* Whatever arrives, a verdict stands when more follows, and a body lies inside what came. */
static void test_verdict_stands(const void *data)
{
    static const char *const pieces[] = {
        "Content-Length: ", "Content-Length: 1\n", "3", "\r\n", "\n", "\x80", "\xFF", "\x02"};
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) wire = g_string_new(NULL);
        FrameStatus before = FRAME_PARTIAL;
        for (int step = 0; step < 10; step++) {
            g_string_append(wire, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
            size_t offset, length;
            FrameStatus status = find(data, wire->str, wire->len, &offset, &length);
            g_assert_true(before == FRAME_PARTIAL || status == before);
            if (status == FRAME_COMPLETE)
                g_assert_true(offset > 0 && offset + length <= wire->len);
            before = status;
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/frames/written-headers", test_written_headers);
    g_test_add_func("/frames/header-spellings", test_header_spellings);
    g_test_add_func("/frames/invalid", test_invalid);
    g_test_add_data_func("/frames/leb128/round-trip", &framing_leb128, test_round_trip);
    g_test_add_data_func("/frames/leb128/length-limit", &framing_leb128, test_length_limit);
    g_test_add_data_func("/frames/leb128/verdict-stands", &framing_leb128, test_verdict_stands);
    g_test_add_data_func("/frames/headers/round-trip", &framing_headers, test_round_trip);
    g_test_add_data_func("/frames/headers/length-limit", &framing_headers, test_length_limit);
    g_test_add_data_func("/frames/headers/verdict-stands", &framing_headers, test_verdict_stands);
    return g_test_run();
}
