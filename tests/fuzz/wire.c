/* Feeds one input to what reads a test host's bytes: both framings and the JSON parser. */
#include "base/frames.h"
#include "base/json.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

typedef struct {
    FrameStatus status;
    size_t offset, length;
} Found;

/* Looks in a copy of the exact size, so that the sanitizer sees a read past what has arrived. */
static Found find(const Framing *framing, const char *bytes, size_t available)
{
    g_autofree char *copy = g_memdup2(bytes, available);
    Found found = {0};
    found.status = framing->find(copy != NULL ? copy : "", available, &found.offset, &found.length);
    return found;
}

/* What is accepted goes back to a host as ASCII that reads as the same value. */
static void check_json(const char *bytes, size_t length)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) value = json_parse(bytes, length, &error);
    g_assert_true((value == NULL) == (error != NULL));
    if (value == NULL)
        return;
    g_autoptr(GString) sent = g_string_new(NULL);
    json_append_for_host(sent, value);
    g_assert_true(g_str_is_ascii(sent->str));
    g_autoptr(json_t) again = json_parse(sent->str, sent->len, &error);
    g_assert_no_error(error);
    g_autoptr(GString) resent = g_string_new(NULL);
    json_append_for_host(resent, again);
    g_assert_cmpstr(resent->str, ==, sent->str);
}

/* A frame is complete with its last byte: no sooner, and whatever follows. */
static void check_received(const Framing *framing, const char *bytes, size_t length)
{
    Found frame = find(framing, bytes, length);
    if (frame.status == FRAME_PARTIAL)
        g_assert_cmpint(find(framing, bytes, length / 2).status, ==, FRAME_PARTIAL);
    if (frame.status != FRAME_COMPLETE)
        return;
    g_assert_true(frame.offset > 0 && frame.offset <= length);
    g_assert_cmpuint(frame.length, <=, length - frame.offset);

    size_t end = frame.offset + frame.length;
    Found exact = find(framing, bytes, end);
    g_assert_cmpint(exact.status, ==, FRAME_COMPLETE);
    g_assert_true(exact.offset == frame.offset && exact.length == frame.length);
    g_assert_cmpint(find(framing, bytes, end - 1).status, ==, FRAME_PARTIAL);
    g_assert_cmpint(find(framing, bytes, frame.offset - 1).status, ==, FRAME_PARTIAL);
    check_json(bytes + frame.offset, frame.length);
}

static void check_sent(const Framing *framing, const char *body, size_t length)
{
    g_autoptr(GString) sent = g_string_new(NULL);
    framing->append_header(sent, length);
    g_string_append_len(sent, body, (gssize)length);
    Found frame = find(framing, sent->str, sent->len);
    g_assert_cmpint(frame.status, ==, FRAME_COMPLETE);
    g_assert_true(frame.offset == sent->len - length && frame.length == length);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const char *input = length == 0 ? "" : (const char *)bytes;
    check_json(input, length);
    check_received(&framing_leb128, input, length);
    check_received(&framing_headers, input, length);
    check_sent(&framing_leb128, input, length);
    check_sent(&framing_headers, input, length);
    return 0;
}
