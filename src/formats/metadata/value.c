#include "formats/metadata/value.h"

enum {
    PROLOG = 0x0001,
    NULL_STRING = 0xFF,
    MAX_DEPTH = 32, /* arrays of objects may hold arrays of objects */
};

typedef struct {
    Names *names;
    Pool *pool;
    Span bytes;
    unsigned depth;
} Reader;

static const struct {
    uint8_t width;
    bool is_signed;
} numbers[] = {
    [ELEMENT_BOOL] = {1},      [ELEMENT_CHAR] = {2},      [ELEMENT_I8] = {1, true},
    [ELEMENT_U8] = {1},        [ELEMENT_I16] = {2, true}, [ELEMENT_U16] = {2},
    [ELEMENT_I32] = {4, true}, [ELEMENT_U32] = {4},       [ELEMENT_I64] = {8, true},
    [ELEMENT_U64] = {8},       [ELEMENT_FLOAT] = {4},     [ELEMENT_DOUBLE] = {8},
};

/* NULL for a null string too. */
static char *read_text(Reader *reader)
{
    if (span_peek(reader->bytes) == NULL_STRING) {
        span_take(&reader->bytes, 1);
        return NULL;
    }
    return metadata_pool_text(reader->pool,
                              span_take(&reader->bytes, span_read_packed(&reader->bytes)));
}

static Element read_element(Reader *reader)
{
    Element element = span_read(&reader->bytes, 1);
    if (element != ELEMENT_ENUM)
        return element;
    TypeName type = {names_simplify(reader->pool, read_text(reader))};
    return signature_enum_element(reader->names, type);
}

/* Named and boxed arguments say themselves how they are stored. */
static Encoding read_encoding(Reader *reader)
{
    Encoding encoding = {read_element(reader)};
    if (encoding.element == ELEMENT_ARRAY)
        encoding.item = read_element(reader);
    return encoding;
}

static bool read_number(Reader *reader, Element element, MetaValue *value)
{
    if (element < ELEMENT_BOOL || element > ELEMENT_DOUBLE)
        return false;
    size_t width = numbers[element].width;
    uint64_t bits = span_read(&reader->bytes, width);
    if (element == ELEMENT_FLOAT || element == ELEMENT_DOUBLE) {
        value->kind = META_OTHER;
        return true;
    }
    uint64_t sign = numbers[element].is_signed ? UINT64_C(1) << (8 * width - 1) : 0;
    value->kind = META_INTEGER;
    value->integer = (int64_t)((bits ^ sign) - sign);
    return true;
}

static MetaValue *read_value(Reader *reader, Encoding encoding);

static bool read_array(Reader *reader, Element item_element, MetaValue *value)
{
    uint32_t count = span_read(&reader->bytes, 4);
    if (count == UINT32_MAX)
        return true;
    if (count > reader->bytes.left)
        return false;
    value->kind = META_ARRAY;
    value->items = metadata_pool_array(reader->pool);
    while (value->items->len < count) {
        MetaValue *item = read_value(reader, (Encoding){item_element});
        if (item == NULL)
            return false;
        g_ptr_array_add(value->items, item);
    }
    return true;
}

static bool read_content(Reader *reader, Encoding encoding, MetaValue *value)
{
    switch (encoding.element) {
    case ELEMENT_STRING:
        value->text = read_text(reader);
        value->kind = value->text == NULL ? META_NULL : META_STRING;
        return true;
    case ELEMENT_TYPE:
        value->text = names_simplify(reader->pool, read_text(reader));
        value->kind = value->text == NULL ? META_NULL : META_TYPE;
        return true;
    case ELEMENT_ARRAY:
        return read_array(reader, encoding.item, value);
    default:
        return read_number(reader, encoding.element, value);
    }
}

/* NULL when it cannot be read. */
static MetaValue *read_value(Reader *reader, Encoding encoding)
{
    if (reader->depth == MAX_DEPTH || !metadata_pool_charge(reader->pool, 1))
        return NULL;
    while (encoding.element == ELEMENT_BOXED)
        encoding = read_encoding(reader);
    MetaValue *value = metadata_pool_new(reader->pool, MetaValue, 1);
    value->items = reader->pool->empty;
    reader->depth++;
    bool is_read = read_content(reader, encoding, value);
    reader->depth--;
    return is_read && !reader->bytes.broken ? value : NULL;
}

static MetaValue *read_named_value(Reader *reader)
{
    Element target = span_read(&reader->bytes, 1);
    if (target != ELEMENT_NAMED_FIELD && target != ELEMENT_NAMED_PROPERTY)
        return NULL;
    Encoding encoding = read_encoding(reader);
    char *name = read_text(reader);
    MetaValue *value = name == NULL ? NULL : read_value(reader, encoding);
    if (value != NULL)
        value->name = name;
    return value;
}

GPtrArray *values_read(Names *names, Span blob, const GArray *parameters)
{
    Reader reader = {names, names->tables->pool, blob};
    GPtrArray *values = metadata_pool_array(reader.pool);
    if (span_read(&reader.bytes, 2) != PROLOG)
        return values;
    for (size_t i = 0; i < parameters->len; i++) {
        MetaValue *value =
            read_value(&reader, g_array_index(parameters, SignatureType, i).encoding);
        if (value == NULL)
            return values;
        g_ptr_array_add(values, value);
    }
    for (uint16_t left = span_read(&reader.bytes, 2); left > 0; left--) {
        MetaValue *value = read_named_value(&reader);
        if (value == NULL)
            return values;
        g_ptr_array_add(values, value);
    }
    return values;
}
