#include "formats/metadata/digest.h"

#include "base/hash.h"
#include "formats/metadata/signature.h"

#include <string.h>

enum {
    MAX_DEPTH = 200,
    SIGNATURE_KIND_MASK = 0x0F,
    SIGNATURE_FIELD = 0x06,
    SIGNATURE_LOCALS = 0x07,
    SIGNATURE_ARGUMENTS = 0x0A,
    SIGNATURE_IS_GENERIC = 0x10,
    FIELD_IS_STATIC = 0x10,
    METHOD_IS_VIRTUAL = 0x40,
    CLI_RESOURCES_AT = 24,
    PATH_CHECKSUM_DIGITS = 64,
};

Digest digest_begin(Image *image, GArray *mentions)
{
    image->pool.allowance = image->allowance;
    return (Digest){image, .mentions = mentions};
}

uint64_t digest_end(const Digest *digest)
{
    Span file = digest->image->streams.file;
    return digest->is_damaged || digest->image->pool.allowance == 0
               ? hash_bytes(file.at, file.left, 0)
               : digest->value;
}

void digest_number(Digest *digest, uint64_t number)
{
    digest->value = hash_bytes(&number, sizeof number, digest->value);
}

void digest_bytes(Digest *digest, Span bytes)
{
    digest->is_damaged |= bytes.broken || !metadata_pool_charge(&digest->image->pool, bytes.left);
    if (!digest->is_damaged)
        digest->value = hash_bytes(bytes.at, bytes.left, digest->value + 1);
}

/* The name of a class that is local to its file holds a checksum of that file's path. */
static void add_text(Digest *digest, const char *text)
{
    const char *mark = strstr(text, ">F");
    if (mark != NULL && strspn(mark + 2, "0123456789ABCDEF") == PATH_CHECKSUM_DIGITS) {
        digest_bytes(digest, (Span){(const uint8_t *)text, mark - text});
        text = mark + 2 + PATH_CHECKSUM_DIGITS;
    }
    digest_bytes(digest, (Span){(const uint8_t *)text, strlen(text)});
}

/* Every call is followed by one of leave. */
static bool enter(Digest *digest)
{
    digest->is_damaged |=
        ++digest->depth > MAX_DEPTH || !metadata_pool_charge(&digest->image->pool, 1);
    return !digest->is_damaged;
}

static void leave(Digest *digest)
{
    digest->depth--;
}

static uint32_t add_packed(Digest *digest, Span *bytes)
{
    uint32_t number = span_read_packed(bytes);
    digest->is_damaged |= bytes->broken;
    digest_number(digest, number);
    return number;
}

static void add_signature(Digest *digest, Span *bytes);

static void add_type(Digest *digest, Span *bytes)
{
    Element element = enter(digest) ? add_packed(digest, bytes) : ELEMENT_UNKNOWN;
    bool is_modifier = element == ELEMENT_REQUIRED_MODIFIER || element == ELEMENT_OPTIONAL_MODIFIER;
    if (is_modifier || element == ELEMENT_CLASS || element == ELEMENT_VALUE_TYPE)
        digest_reference(digest, tables_read_type_token(&digest->image->tables, bytes));
    if (is_modifier || element == ELEMENT_POINTER || element == ELEMENT_REFERENCE ||
        element == ELEMENT_ARRAY || element == ELEMENT_PINNED || element == ELEMENT_SENTINEL ||
        element == ELEMENT_GENERIC || element == ELEMENT_MATRIX)
        add_type(digest, bytes);
    if (element == ELEMENT_TYPE_PARAMETER || element == ELEMENT_METHOD_PARAMETER ||
        element == ELEMENT_MATRIX)
        add_packed(digest, bytes);
    for (uint32_t left = element == ELEMENT_GENERIC ? add_packed(digest, bytes) : 0;
         left > 0 && !digest->is_damaged; left--)
        add_type(digest, bytes);
    /* Its sizes, and its lower bounds. */
    for (int list = 0; element == ELEMENT_MATRIX && list < 2; list++)
        for (uint32_t left = add_packed(digest, bytes); left > 0 && !digest->is_damaged; left--)
            add_packed(digest, bytes);
    if (element == ELEMENT_FUNCTION)
        add_signature(digest, bytes);
    leave(digest);
}

/* Of a method, a field or a property, of locals, or of type arguments (II.23.2). */
static void add_signature(Digest *digest, Span *bytes)
{
    uint32_t convention = add_packed(digest, bytes), kind = convention & SIGNATURE_KIND_MASK;
    if ((convention & SIGNATURE_IS_GENERIC) != 0)
        add_packed(digest, bytes);
    uint32_t types = kind == SIGNATURE_FIELD ? 0 : add_packed(digest, bytes);
    for (types += kind != SIGNATURE_LOCALS && kind != SIGNATURE_ARGUMENTS;
         types > 0 && !digest->is_damaged; types--)
        add_type(digest, bytes);
}

static void add_blob(Digest *digest, Column column, uint32_t row)
{
    Span bytes = tables_blob(&digest->image->tables, column, row);
    switch (column) {
    case ATTRIBUTE_VALUE:
        digest_attribute_value(digest, row);
        return;
    case TYPE_SPEC_SIGNATURE:
        add_type(digest, &bytes);
        break;
    case FIELD_SIGNATURE:
    case METHOD_SIGNATURE:
    case MEMBER_REF_SIGNATURE:
    case PROPERTY_SIGNATURE:
    case SIGNATURE_BLOB:
    case METHOD_SPEC_ARGUMENTS:
        add_signature(digest, &bytes);
        break;
    default:
        break;
    }
    digest_bytes(digest, bytes);
}

/* How many bytes a field has in the file; 0 when that is unknown. */
static uint32_t size_of_field(Image *image, uint32_t field)
{
    static const uint8_t sizes[] = {[ELEMENT_BOOL] = 1, 2, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
    Span signature = span_from(tables_blob(&image->tables, FIELD_SIGNATURE, field), 1);
    size_t element = span_read(&signature, 1);
    if (element != ELEMENT_VALUE_TYPE)
        return element < G_N_ELEMENTS(sizes) ? sizes[element] : 0;
    for (const Link *link =
             image_first_child(image, tables_read_type_token(&image->tables, &signature));
         link != NULL; link = image_next_child(image, link))
        if (link->row.table == TABLE_CLASS_LAYOUT)
            return tables_cell(&image->tables, CLASS_LAYOUT_SIZE, link->row.row);
    return 0;
}

static Span field_data(Image *image, uint32_t row)
{
    uint32_t size = size_of_field(
        image, tables_token(&image->tables, image_parent_column(TABLE_FIELD_RVA), row).row);
    return size == 0 ? SPAN_BROKEN
                     : span_slice(pe_bytes_at(&image->streams,
                                              tables_cell(&image->tables, FIELD_RVA_ADDRESS, row)),
                                  0, size);
}

static Span resource_data(const Image *image, uint32_t row)
{
    if (tables_cell(&image->tables, RESOURCE_FILE, row) != 0)
        return (Span){0};
    Span directory = span_from(image->streams.cli_header, CLI_RESOURCES_AT);
    Span data = span_from(pe_bytes_at(&image->streams, span_read(&directory, 4)),
                          tables_cell(&image->tables, RESOURCE_OFFSET, row));
    return span_take(&data, span_read(&data, 4));
}

/* Lambdas, local functions and their caches come and go with the bodies that use them. */
static bool is_made_up(Image *image, Token row)
{
    const Tables *tables = &image->tables;
    if (row.table == TABLE_NESTED_CLASS)
        return image_is_generated(image, tables_token(tables, NESTED_CLASS_INNER, row.row).row);
    if (row.table == TABLE_METHOD)
        return image_text(image, METHOD_NAME, row.row)[0] == '<' &&
               (tables_cell(tables, METHOD_FLAGS, row.row) & METHOD_IS_VIRTUAL) == 0;
    const char *name = row.table == TABLE_FIELD ? image_text(image, FIELD_NAME, row.row) : "";
    return name[0] == '<' && (tables_cell(tables, FIELD_FLAGS, row.row) & FIELD_IS_STATIC) != 0 &&
           !g_str_has_suffix(name, "k__BackingField");
}

static void add_list(Digest *digest, Column column, uint32_t owner)
{
    RowList list = tables_list(&digest->image->tables, column, owner);
    for (uint32_t row;
         !digest->is_damaged && (row = tables_next(&digest->image->tables, &list)) != 0;)
        if (!is_made_up(digest->image, (Token){list.table, row}))
            digest_row(digest, (Token){list.table, row});
}

static void add_cell(Digest *digest, Column column, uint32_t row)
{
    Image *image = digest->image;
    CellKind kind = tables_cell_kind(column);
    if (column == TYPE_DEF_FIELDS || column == TYPE_DEF_METHODS || column == METHOD_PARAMS ||
        column == PROPERTY_MAP_PROPERTIES || column == EVENT_MAP_EVENTS)
        add_list(digest, column, row);
    else if (column == FIELD_RVA_ADDRESS || column == RESOURCE_OFFSET)
        digest_bytes(digest, column == RESOURCE_OFFSET ? resource_data(image, row)
                                                       : field_data(image, row));
    else if (kind == CELL_NUMBER && column != METHOD_ADDRESS && column != EXPORTED_TYPE_HINT)
        digest_number(digest, tables_cell(&image->tables, column, row));
    else if (kind == CELL_TEXT)
        add_text(digest, image_text(image, column, row));
    else if (kind == CELL_BLOB)
        add_blob(digest, column, row);
    else if (kind == CELL_TOKEN)
        digest_reference(digest, tables_token(&image->tables, column, row));
}

static void add_cells(Digest *digest, Token row)
{
    for (Column column = COLUMN(row.table, 0); tables_cell_kind(column) != CELL_NONE; column++)
        if ((int)column != image_parent_column(row.table))
            add_cell(digest, column, row.row);
}

static void add_member(Digest *digest, Token member)
{
    Image *image = digest->image;
    bool is_method = member.table == TABLE_METHOD;
    digest_reference(digest,
                     (Token){TABLE_TYPE_DEF,
                             (is_method ? image->method_owners : image->field_owners)[member.row]});
    add_cell(digest, is_method ? METHOD_NAME : FIELD_NAME, member.row);
    add_cell(digest, is_method ? METHOD_SIGNATURE : FIELD_SIGNATURE, member.row);
    for (const Link *link = is_method ? NULL : image_first_child(image, member); link != NULL;
         link = image_next_child(image, link))
        if (link->row.table == TABLE_FIELD_RVA)
            add_cells(digest, link->row);
}

void digest_reference(Digest *digest, Token token)
{
    Image *image = digest->image;
    digest->is_damaged |= token.row > tables_rows(&image->tables, token.table);
    digest_number(digest, token.table);
    if (!enter(digest) || token.row == 0) {
        /* It refers to nothing. */
    } else if (token.table == TABLE_TYPE_DEF) {
        const char *name = image_type_name(image, token);
        digest->is_damaged |= name[0] == '\0';
        add_text(digest, name);
        if (digest->mentions != NULL)
            g_array_append_val(digest->mentions, token.row);
    } else if (token.table == TABLE_METHOD || token.table == TABLE_FIELD) {
        add_member(digest, token);
    } else {
        add_cells(digest, token);
    }
    leave(digest);
}

void digest_children(Digest *digest, Token parent)
{
    for (const Link *link = image_first_child(digest->image, parent);
         link != NULL && !digest->is_damaged; link = image_next_child(digest->image, link))
        if (!is_made_up(digest->image, link->row))
            digest_row(digest, link->row);
}

void digest_row(Digest *digest, Token row)
{
    digest_number(digest, row.table);
    if (enter(digest)) {
        add_cells(digest, row);
        digest_children(digest, row);
    }
    leave(digest);
}
