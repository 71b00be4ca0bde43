#include "formats/xml.h"
#include "base/collections.h"

#include <expat.h>
#include <string.h>

enum {
    MAX_DEPTH = 100
};

XmlNode *xml_new(const char *name)
{
    return NEW(XmlNode, .name = g_strdup(name),
               .attributes = g_ptr_array_new_with_free_func(g_free), .text = g_string_new(NULL),
               .children = g_ptr_array_new_with_free_func((GDestroyNotify)xml_free));
}

void xml_free(XmlNode *node)
{
    if (node == NULL)
        return;
    g_free(node->name);
    g_ptr_array_unref(node->attributes);
    g_string_free(node->text, true);
    g_ptr_array_unref(node->children);
    g_free(node);
}

typedef struct {
    XML_Parser parser;
    XmlNode *open[MAX_DEPTH + 2]; /* [0] holds the root */
    size_t depth;
    const char *refusal;
} Reader;

static void refuse(Reader *reader, const char *why)
{
    reader->refusal = why;
    XML_StopParser(reader->parser, false);
}

static void on_start(void *data, const char *name, const char **attributes)
{
    Reader *reader = data;
    XmlNode *node = xml_new(name);
    for (; *attributes != NULL; attributes++)
        g_ptr_array_add(node->attributes, g_strdup(*attributes));
    g_ptr_array_add(reader->open[reader->depth]->children, node);
    reader->open[++reader->depth] = node;
    if (reader->depth > MAX_DEPTH)
        refuse(reader, "elements are nested too deeply");
}

static void on_end(void *data, const char *name)
{
    ((Reader *)data)->depth--;
}

static void on_text(void *data, const char *text, int length)
{
    Reader *reader = data;
    g_string_append_len(reader->open[reader->depth]->text, text, length);
}

static void on_doctype(void *data, const char *name, const char *system_id, const char *public_id,
                       int has_declarations)
{
    if (has_declarations)
        refuse(data, "a DOCTYPE with declarations is not allowed");
}

const char *xml_explain(int code)
{
    if (code == XML_ERROR_INCORRECT_ENCODING || code == XML_ERROR_UNKNOWN_ENCODING)
        return "the declared encoding is unknown, or not the one that the file was saved in; "
               "save it as UTF-8 and declare encoding=\"utf-8\"";
    return XML_ErrorString(code);
}

static XmlNode *parse_as(const char *encoding, const char *bytes, size_t length, GError **error)
{
    g_autoptr(XmlNode) document = xml_new("");
    Reader reader = {.parser = XML_ParserCreate(encoding), .open = {document}};
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
    bool parsed = XML_Parse(reader.parser, bytes, MIN(length, INT_MAX), true) == XML_STATUS_OK;
    if (!parsed)
        fail(error, EXIT_USAGE, "line %lu: %s", XML_GetCurrentLineNumber(reader.parser),
             reader.refusal != NULL ? reader.refusal
                                    : xml_explain(XML_GetErrorCode(reader.parser)));
    XML_ParserFree(reader.parser);
    return parsed ? g_ptr_array_steal_index(document->children, 0) : NULL;
}

XmlNode *xml_parse(const char *bytes, size_t length, GError **error)
{
    return parse_as(NULL, bytes, length, error);
}

XmlNode *xml_parse_text(const char *text, GError **error)
{
    return parse_as("UTF-8", text, strlen(text), error);
}

XmlNode *xml_copy(const XmlNode *node)
{
    XmlNode *copy = xml_new(node->name);
    for (EACH(const char, text, node->attributes))
        g_ptr_array_add(copy->attributes, g_strdup(text));
    g_string_append(copy->text, node->text->str);
    for (EACH(const XmlNode, child, node->children))
        g_ptr_array_add(copy->children, xml_copy(child));
    return copy;
}

static char **attribute_slot(const XmlNode *node, const char *name)
{
    for (size_t i = 0; i < node->attributes->len; i += 2)
        if (g_ascii_strcasecmp(node->attributes->pdata[i], name) == 0)
            return (char **)&node->attributes->pdata[i + 1];
    return NULL;
}

const char *xml_attribute(const XmlNode *node, const char *name)
{
    char **slot = attribute_slot(node, name);
    return slot == NULL ? NULL : *slot;
}

void xml_set_attribute(XmlNode *node, const char *name, const char *value)
{
    char **slot = attribute_slot(node, name);
    if (slot != NULL) {
        text_set(slot, value);
        return;
    }
    g_ptr_array_add(node->attributes, g_strdup(name));
    g_ptr_array_add(node->attributes, g_strdup(value));
}

static XmlNode *child_by(const XmlNode *node, const char *name,
                         int (*compare)(const char *, const char *))
{
    for (EACH(XmlNode, child, node != NULL ? node->children : NULL))
        if (compare(child->name, name) == 0)
            return child;
    return NULL;
}

XmlNode *xml_child_any_case(const XmlNode *node, const char *name)
{
    return child_by(node, name, g_ascii_strcasecmp);
}

XmlNode *xml_find(const XmlNode *node, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name != NULL && node != NULL; name++)
        node = child_by(node, *name, strcmp);
    return (XmlNode *)node;
}

GPtrArray *xml_children(const XmlNode *node, const char *path)
{
    const XmlNode *found = xml_find(node, path);
    return found != NULL ? found->children : NULL;
}

XmlNode *xml_ensure(XmlNode *node, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name != NULL; name++) {
        XmlNode *child = child_by(node, *name, strcmp);
        if (child == NULL)
            g_ptr_array_add(node->children, child = xml_new(*name));
        node = child;
    }
    return node;
}

void xml_remove(XmlNode *node, const char *path)
{
    const char *slash = strrchr(path, '/');
    g_autofree char *parent_path = g_strndup(path, slash == NULL ? 0 : slash - path);
    for (XmlNode *found; (found = xml_find(node, path)) != NULL && found != node;)
        g_ptr_array_remove(xml_children(node, parent_path), found);
}

void xml_set(XmlNode *node, const char *path, const char *text)
{
    g_string_assign(xml_ensure(node, path)->text, text);
}

char *xml_get(const XmlNode *node, const char *path)
{
    const XmlNode *found = xml_find(node, path);
    g_autofree char *text = found == NULL ? NULL : g_strstrip(g_strdup(found->text->str));
    return text_is_empty(text) ? NULL : g_steal_pointer(&text);
}

/* Escapes markup, and the white space that a parser would otherwise normalise. */
static void append_escaped(GString *out, const char *text, const char *special)
{
    while (true) {
        size_t plain = strcspn(text, special);
        g_string_append_len(out, text, (gssize)plain);
        char character = text[plain];
        if (character == '\0')
            return;
        if (character == '&' || character == '"')
            g_string_append(out, character == '&' ? "&amp;" : "&quot;");
        else if (character == '<' || character == '>')
            g_string_append(out, character == '<' ? "&lt;" : "&gt;");
        else
            g_string_append_printf(out, "&#%d;", character);
        text += plain + 1;
    }
}

static void append_node(GString *out, const XmlNode *node)
{
    g_string_append_printf(out, "<%s", node->name);
    for (size_t i = 0; i < node->attributes->len; i += 2) {
        g_string_append_printf(out, " %s=\"", (char *)node->attributes->pdata[i]);
        append_escaped(out, node->attributes->pdata[i + 1], "&<>\"\r\n\t");
        g_string_append_c(out, '"');
    }
    g_string_append_c(out, '>');
    if (node->children->len == 0)
        append_escaped(out, node->text->str, "&<>\r");
    for (EACH(const XmlNode, child, node->children))
        append_node(out, child);
    g_string_append_printf(out, "</%s>", node->name);
}

char *xml_to_string(const XmlNode *node)
{
    GString *out = g_string_new(NULL);
    append_node(out, node);
    return g_string_free(out, false);
}

void xml_append_text(GString *out, const char *text, TextShape shape)
{
    g_autofree char *printable = text_printable(text, shape);
    append_escaped(out, printable, shape == TEXT_LINE ? "&<>\"" : "&<>");
}
