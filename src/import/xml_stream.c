#include "import/xml_stream.h"

#include "base/error.h"
#include "base/excerpt.h"
#include "base/files.h"
#include "formats/xml.h"

#include <expat.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 100,
    PIECE_BYTES = 256 << 10,
    MAX_TOKEN_MIB = 8, /* expat holds a tag or a comment whole */
    MAX_TEXT_BYTES = 1 << 20,
    MAX_REFERENCE_BYTES = 32,
    MAX_REFERENCE_CHARACTERS = 12,
};

struct XmlStream {
    XML_Parser parser;
    const XmlListener *listener;
    void *data;
    GPtrArray *open; /* names */
    Excerpt *text;
    unsigned text_depth;
    size_t silent_bytes; /* read since expat last had something to tell */
    bool is_stopped;
    char *refusal;
};

void xml_stream_stop(XmlStream *stream)
{
    stream->is_stopped = true;
    XML_StopParser(stream->parser, false);
}

void xml_stream_refuse(XmlStream *stream, const char *format, ...)
{
    if (stream->is_stopped)
        return;
    va_list arguments;
    va_start(arguments, format);
    stream->refusal = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    xml_stream_stop(stream);
}

void xml_stream_keep_text(XmlStream *stream)
{
    if (stream->text != NULL)
        return;
    stream->text = excerpt_new(MAX_TEXT_BYTES);
    stream->text_depth = stream->open->len;
}

const char *xml_stream_parent(const XmlStream *stream, unsigned levels)
{
    return levels < stream->open->len ? stream->open->pdata[stream->open->len - 1 - levels] : "";
}

const char *xml_stream_attribute(const char **attributes, const char *name, const char *fallback)
{
    for (; *attributes != NULL; attributes += 2)
        if (strcmp(attributes[0], name) == 0 && attributes[1][0] != '\0')
            return attributes[1];
    return fallback;
}

static void on_start(void *data, const char *name, const char **attributes)
{
    XmlStream *stream = data;
    const char *colon = strchr(name, ':');
    stream->silent_bytes = 0;
    g_ptr_array_add(stream->open, g_strdup(colon != NULL ? colon + 1 : name));
    if (stream->open->len > MAX_DEPTH)
        xml_stream_refuse(stream, "elements are nested past the limit of %d", MAX_DEPTH);
    if (!stream->is_stopped)
        stream->listener->start(stream, xml_stream_parent(stream, 0), attributes, stream->data);
}

static void on_end(void *data, const char *name)
{
    XmlStream *stream = data;
    g_autofree char *text = NULL;
    if (stream->text != NULL && stream->text_depth == stream->open->len) {
        text = excerpt_text(stream->text);
        g_clear_pointer(&stream->text, excerpt_free);
    }
    if (!stream->is_stopped && stream->listener->end != NULL)
        stream->listener->end(stream, xml_stream_parent(stream, 0), text, stream->data);
    g_ptr_array_remove_index(stream->open, stream->open->len - 1);
}

static void on_text(void *data, const char *text, int length)
{
    XmlStream *stream = data;
    stream->silent_bytes = 0;
    if (stream->text != NULL)
        excerpt_append(stream->text, text, length);
}

static void on_comment(void *data, const char *text)
{
    XmlStream *stream = data;
    if (!stream->is_stopped && stream->listener->comment != NULL)
        stream->listener->comment(stream, text, stream->data);
}

static void on_doctype(void *data, const char *name, const char *system_id, const char *public_id,
                       int has_declarations)
{
    if (has_declarations)
        xml_stream_refuse(data, "a DOCTYPE with declarations is not allowed");
}

/* Whether `at` is a reference to a character that XML forbids. Zero bytes are UTF-16's. */
static bool is_forbidden_reference(const char *at, const char *end)
{
    char text[MAX_REFERENCE_CHARACTERS + 1] = "";
    for (size_t length = 0; at < end && length < MAX_REFERENCE_CHARACTERS && *at != ';'; at++) {
        text[length] = *at;
        length += *at != '\0';
        if (length == 2 && text[1] != '#')
            return false;
    }
    bool is_hex = text[2] == 'x';
    guint64 code;
    return at < end && *at == ';' &&
           g_ascii_string_to_unsigned(text + 2 + is_hex, is_hex ? 16 : 10, 0, 0xFFFF, &code,
                                      NULL) &&
           ((code < ' ' && code != '\t' && code != '\n' && code != '\r') ||
            (code >= 0xD800 && code <= 0xDFFF) || code >= 0xFFFE);
}

/* .NET writes "&#x1F;" for what a test printed, and expat refuses it. It is kept as "\#x1F;".
 * Returns how many bytes are settled: a reference at the very end waits for the next piece. */
static size_t escape_references(char *bytes, size_t length, bool is_last)
{
    size_t settled = is_last ? length : length - MIN(length, MAX_REFERENCE_BYTES);
    for (char *at = bytes; (at = memchr(at, '&', bytes + settled - at)) != NULL; at++)
        if (is_forbidden_reference(at, bytes + length))
            *at = '\\';
    return settled;
}

static bool explain(const XmlStream *stream, bool is_last, GError **error)
{
    if (stream->is_stopped && stream->refusal == NULL)
        return true;
    enum XML_Error code = XML_GetErrorCode(stream->parser);
    unsigned long line = XML_GetCurrentLineNumber(stream->parser);
    if (is_last && stream->refusal == NULL && stream->open->len > 0 &&
        (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN ||
         code == XML_ERROR_PARTIAL_CHAR || code == XML_ERROR_UNCLOSED_CDATA_SECTION))
        return fail(error, EXIT_INCOMPLETE, "it is cut short at line %lu", line);
    return fail(error, EXIT_USAGE, "line %lu: %s", line,
                stream->refusal != NULL ? stream->refusal : xml_explain(code));
}

static bool feed(XmlStream *stream, int fd, GError **error)
{
    g_autofree char *bytes = g_malloc(PIECE_BYTES);
    for (size_t held = 0;;) {
        ssize_t got = read(fd, bytes + held, PIECE_BYTES - held);
        if (got < 0)
            return fail_errno(error, EXIT_USAGE, "cannot read it");
        held += got;
        size_t settled = escape_references(bytes, held, got == 0);
        stream->silent_bytes += settled;
        if (XML_Parse(stream->parser, bytes, (int)settled, got == 0) != XML_STATUS_OK)
            return explain(stream, got == 0, error);
        if (got == 0)
            return true;
        if (stream->silent_bytes > MAX_TOKEN_MIB << 20)
            return fail(error, EXIT_USAGE, "line %lu: a tag is longer than the limit of %d MiB",
                        XML_GetCurrentLineNumber(stream->parser), MAX_TOKEN_MIB);
        memmove(bytes, bytes + settled, held -= settled);
    }
}

bool xml_stream_read(const char *path, const XmlListener *listener, void *data, GError **error)
{
    autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, EXIT_USAGE, "cannot read it");
    XmlStream stream = {XML_ParserCreate(NULL), listener, data,
                        g_ptr_array_new_with_free_func(g_free)};
    XML_SetUserData(stream.parser, &stream);
    XML_SetElementHandler(stream.parser, on_start, on_end);
    XML_SetCharacterDataHandler(stream.parser, on_text);
    XML_SetCommentHandler(stream.parser, on_comment);
    XML_SetStartDoctypeDeclHandler(stream.parser, on_doctype);
    bool is_read = feed(&stream, fd, error);
    XML_ParserFree(stream.parser);
    g_clear_pointer(&stream.text, excerpt_free);
    g_ptr_array_unref(stream.open);
    g_free(stream.refusal);
    return is_read;
}
