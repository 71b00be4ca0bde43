/* Reads an XML file of any size in pieces, holding only what the caller asks to keep. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct XmlStream XmlStream;

/* Names have no namespace prefix. */
typedef struct {
    void (*start)(XmlStream *stream, const char *name, const char **attributes, void *data);
    /* `text` is NULL unless xml_stream_keep_text was called for this element and it has some. */
    void (*end)(XmlStream *stream, const char *name, const char *text, void *data);
    void (*comment)(XmlStream *stream, const char *text, void *data);
} XmlListener;

/* Fails with EXIT_INCOMPLETE for a document that is cut short inside its root, and else with
 * EXIT_USAGE. Entities are never declared or expanded. */
bool xml_stream_read(const char *path, const XmlListener *listener, void *data, GError **error);

/* In `start`: gathers the element's text, or its head and tail. */
void xml_stream_keep_text(XmlStream *stream);

/* The name of the element `levels` above the one that starts or ends; "" above the root. */
const char *xml_stream_parent(const XmlStream *stream, unsigned levels);

/* Ends the reading with an error at this line. */
void xml_stream_refuse(XmlStream *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Ends the reading without one. */
void xml_stream_stop(XmlStream *stream);

/* The value of an attribute, or `fallback` when it is missing or empty. */
const char *xml_stream_attribute(const char **attributes, const char *name, const char *fallback);
