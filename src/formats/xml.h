/* Small XML documents as trees, and text made safe for XML. */
#pragma once
#include "base/error.h"
#include "base/text.h"

typedef struct {
    char *name;
    GPtrArray *attributes; /* name, value, name, value... */
    GString *text;         /* all character data directly inside it */
    GPtrArray *children;   /* of XmlNode */
} XmlNode;

XmlNode *xml_new(const char *name);
void xml_free(XmlNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XmlNode, xml_free)

/* Parses a document in any encoding that it declares and expat knows. Entity declarations and
 * nesting past 100 levels are refused. The error (EXIT_USAGE) gives the line. */
XmlNode *xml_parse(const char *bytes, size_t length, GError **error);

/* The same for UTF-8 text, whatever encoding it declares. */
XmlNode *xml_parse_text(const char *text, GError **error);

/* An XML_Error of expat, for people. */
const char *xml_explain(int code);

XmlNode *xml_copy(const XmlNode *node);
const char *xml_attribute(const XmlNode *node, const char *name);
void xml_set_attribute(XmlNode *node, const char *name, const char *value);

/* NULL when `node` is, or has no such child. */
XmlNode *xml_child_any_case(const XmlNode *node, const char *name);

/* A path is exact element names joined by '/', below `node`. The empty path is `node` itself. */
XmlNode *xml_find(const XmlNode *node, const char *path);
GPtrArray *xml_children(const XmlNode *node, const char *path); /* NULL when it is missing */
XmlNode *xml_ensure(XmlNode *node, const char *path);
void xml_remove(XmlNode *node, const char *path);
void xml_set(XmlNode *node, const char *path, const char *text);

/* The text at `path` without its outer blanks, or NULL when it is missing or blank. */
char *xml_get(const XmlNode *node, const char *path);

char *xml_to_string(const XmlNode *node);

/* Appends text for an attribute (TEXT_LINE) or an element (TEXT_BLOCK), legal whatever it holds. */
void xml_append_text(GString *out, const char *text, TextShape shape);
