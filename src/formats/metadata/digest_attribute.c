/* An attribute's arguments (II.23.3). The width of another assembly's enum is not stored, so they
 * are searched rather than decoded. */
#include "base/collections.h"
#include "formats/metadata/digest.h"
#include "formats/metadata/signature.h"

#include <string.h>

enum {
    PROLOG_SIZE = 2,
    LINE_SIZE = 4,
    LONG_TEXT = 0x80, /* from here on a text's length takes two bytes */
    MAX_TYPE_NAME = 512,
};

static bool ends_with(Span bytes, const char *ending)
{
    size_t length = strlen(ending);
    return bytes.left >= length && memcmp(bytes.at + bytes.left - length, ending, length) == 0;
}

static bool is_named_line(const Image *image, uint32_t method)
{
    RowList parameters = tables_list(&image->tables, METHOD_PARAMS, method);
    const char *name =
        parameters.next < parameters.end ? image_text(image, PARAM_NAME, parameters.end - 1) : "";
    return strcasestr(name, "LineNumber") != NULL;
}

/* Whether its last two arguments are the file and the line at which it stands. */
static bool takes_source(Image *image, uint32_t attribute)
{
    Token constructor = tables_token(&image->tables, ATTRIBUTE_CONSTRUCTOR, attribute);
    bool is_own = constructor.table == TABLE_METHOD;
    if (!ends_with(tables_blob(&image->tables, is_own ? METHOD_SIGNATURE : MEMBER_REF_SIGNATURE,
                               constructor.row),
                   (char[]){ELEMENT_STRING, ELEMENT_I32, 0}))
        return false;
    for (const char *const *space = WORDS("Xunit.", "TUnit.", "Microsoft.VisualStudio.TestTools.");
         !is_own && *space != NULL; space++)
        if (g_str_has_prefix(image_owner_name(image, constructor), *space))
            return true;
    return is_own && is_named_line(image, constructor.row);
}

/* The text that would start at that offset, if one did. */
static Span text_at(Span value, size_t offset)
{
    Span rest = span_from(value, offset);
    return span_take(&rest, span_read_packed(&rest));
}

/* Leaves what follows the file and the line in `value`. */
static void skip_source(Digest *digest, Span *value)
{
    for (size_t at = PROLOG_SIZE; at < value->left; at++) {
        Span text = text_at(*value, at);
        if (span_peek(text) == '/' &&
            (ends_with(text, ".cs") || ends_with(text, ".vb") || ends_with(text, ".fs"))) {
            size_t end = text.at + text.left + LINE_SIZE - value->at;
            digest_bytes(digest, span_slice(*value, 0, at));
            span_take(value, end);
            return;
        }
    }
}

/* A text that starts with the work tree counts from there on, without its length. */
static void skip_roots(Digest *digest, Span *value)
{
    const char *root = digest->image->root;
    size_t length = strlen(root);
    for (const uint8_t *found; length > 1 && value->left > 0 &&
                               (found = memmem(value->at, value->left, root, length)) != NULL;) {
        size_t at = found - value->at;
        size_t width = at >= 2 && text_at(*value, at - 2).at == found &&
                               text_at(*value, at - 2).left >= LONG_TEXT
                           ? 2
                           : MIN(at, 1);
        digest_bytes(digest, span_take(value, at - width));
        span_take(value, width + length);
    }
}

static void mention(Digest *digest, Span text)
{
    char name[MAX_TYPE_NAME];
    size_t length = 0;
    for (; length < MIN(text.left, sizeof name - 1) && text.at[length] > ' ' &&
           strchr(",[]", text.at[length]) == NULL;
         length++)
        name[length] = (char)text.at[length];
    name[length] = '\0';
    uint32_t type = length > 0 ? names_find(&digest->image->names, TABLE_TYPE_DEF, name) : 0;
    if (type != 0)
        g_array_append_val(digest->mentions, type);
}

/* A typeof is stored as a name. The compiler's own attributes name its state machines. */
static void mention_types(Digest *digest, const char *attribute, Span value)
{
    if (digest->mentions == NULL || g_str_has_prefix(attribute, "System.Runtime.CompilerServices."))
        return;
    for (size_t at = PROLOG_SIZE; at < value.left; at++) {
        mention(digest, text_at(value, at));
        if (value.at[at] == '[' || value.at[at] == ',')
            mention(digest, span_from(value, at + 1));
    }
}

bool attribute_is_version(const char *type_name)
{
    return g_strv_contains(WORDS("System.Reflection.AssemblyInformationalVersionAttribute",
                                 "System.Reflection.AssemblyFileVersionAttribute"),
                           type_name);
}

void digest_versions(Digest *digest)
{
    Image *image = digest->image;
    for (const Link *link = image_first_child(image, (Token){TABLE_ASSEMBLY, 1}); link != NULL;
         link = image_next_child(image, link)) {
        if (link->row.table != TABLE_ATTRIBUTE ||
            !attribute_is_version(image_attribute_name(image, link->row.row)))
            continue;
        Span text =
            text_at(tables_blob(&image->tables, ATTRIBUTE_VALUE, link->row.row), PROLOG_SIZE);
        const uint8_t *commit = text.left > 0 ? memchr(text.at, '+', text.left) : NULL;
        digest_bytes(digest, commit != NULL ? span_take(&text, commit - text.at) : text);
    }
}

void digest_attribute_value(Digest *digest, uint32_t attribute)
{
    Image *image = digest->image;
    const char *name = image_attribute_name(image, attribute);
    Span value = tables_blob(&image->tables, ATTRIBUTE_VALUE, attribute);
    if (attribute_is_version(name))
        return;
    if (takes_source(image, attribute))
        skip_source(digest, &value);
    mention_types(digest, name, value);
    skip_roots(digest, &value);
    digest_bytes(digest, value);
}
