#include "formats/metadata/signature.h"

#include <string.h>

enum {
    MAX_DEPTH = 32,
    MAX_RANK = 32,
    FIELD_IS_STATIC = 0x10,
};

static const char *const built_in_names[] = {
    [ELEMENT_VOID] = "System.Void",         [ELEMENT_BOOL] = "System.Boolean",
    [ELEMENT_CHAR] = "System.Char",         [ELEMENT_I8] = "System.SByte",
    [ELEMENT_U8] = "System.Byte",           [ELEMENT_I16] = "System.Int16",
    [ELEMENT_U16] = "System.UInt16",        [ELEMENT_I32] = "System.Int32",
    [ELEMENT_U32] = "System.UInt32",        [ELEMENT_I64] = "System.Int64",
    [ELEMENT_U64] = "System.UInt64",        [ELEMENT_FLOAT] = "System.Single",
    [ELEMENT_DOUBLE] = "System.Double",     [ELEMENT_STRING] = "System.String",
    [ELEMENT_NATIVE_INT] = "System.IntPtr", [ELEMENT_NATIVE_UINT] = "System.UIntPtr",
    [ELEMENT_OBJECT] = "System.Object",
};

typedef struct {
    Names *names;
    Span bytes;
    const GArray *type_arguments; /* may be NULL */
    unsigned depth;
} Reader;

static Element read_element(Span *bytes)
{
    Element element = span_read(bytes, 1);
    while (element == ELEMENT_REQUIRED_MODIFIER || element == ELEMENT_OPTIONAL_MODIFIER) {
        span_read_packed(bytes);
        element = span_read(bytes, 1);
    }
    return element;
}

Element signature_enum_element(Names *names, TypeName type)
{
    if (type.name == NULL || type.assembly != NULL ||
        !metadata_pool_charge(names->tables->pool, strlen(type.name)))
        return ELEMENT_I32;
    const Tables *tables = names->tables;
    RowList fields =
        tables_list(tables, TYPE_DEF_FIELDS, names_find(names, TABLE_TYPE_DEF, type.name));
    for (uint32_t field; (field = tables_next(tables, &fields)) != 0;) {
        if (tables_cell(tables, FIELD_FLAGS, field) & FIELD_IS_STATIC)
            continue;
        Span signature = span_from(tables_blob(tables, FIELD_SIGNATURE, field), 1);
        Element element = read_element(&signature);
        return element >= ELEMENT_BOOL && element <= ELEMENT_U64 ? element : ELEMENT_UNKNOWN;
    }
    return ELEMENT_I32;
}

static SignatureType read_type(Reader *reader);

static SignatureType read_named(Reader *reader, Element element)
{
    Names *names = reader->names;
    TypeName type = names_get(names, tables_read_type_token(names->tables, &reader->bytes));
    if (element == ELEMENT_VALUE_TYPE)
        return (SignatureType){type.name, {signature_enum_element(names, type)}};
    bool is_type = g_strcmp0(type.name, "System.Type") == 0;
    return (SignatureType){type.name, {is_type ? ELEMENT_TYPE : ELEMENT_UNKNOWN}};
}

static SignatureType read_generic(Reader *reader)
{
    SignatureType definition = read_named(reader, read_element(&reader->bytes));
    for (uint32_t left = span_read_packed(&reader->bytes); left > 0; left--)
        if (read_type(reader).name == NULL)
            return (SignatureType){0};
    return definition;
}

static SignatureType read_type_parameter(Reader *reader)
{
    uint32_t position = span_read_packed(&reader->bytes);
    if (reader->type_arguments == NULL || position >= reader->type_arguments->len)
        return (SignatureType){0};
    return g_array_index(reader->type_arguments, SignatureType, position);
}

static void skip_counted_integers(Span *bytes)
{
    for (uint32_t left = span_read_packed(bytes); left > 0 && !bytes->broken; left--)
        span_read_packed(bytes);
}

static char *read_matrix_name(Reader *reader)
{
    const char *item = read_type(reader).name;
    uint32_t rank = span_read_packed(&reader->bytes);
    skip_counted_integers(&reader->bytes); /* sizes */
    skip_counted_integers(&reader->bytes); /* lower bounds */
    if (rank == 0 || rank > MAX_RANK)
        return NULL;
    char opening[MAX_RANK + 1] = "[";
    memset(opening + 1, ',', rank - 1);
    return metadata_pool_join(reader->names->tables->pool, item, rank == 1 ? "[*" : opening, "]");
}

static SignatureType read_type_of(Reader *reader, Element element)
{
    Pool *pool = reader->names->tables->pool;
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUE_TYPE:
        return read_named(reader, element);
    case ELEMENT_GENERIC:
        return read_generic(reader);
    case ELEMENT_TYPE_PARAMETER:
        return read_type_parameter(reader);
    case ELEMENT_ARRAY: {
        SignatureType item = read_type(reader);
        return (SignatureType){metadata_pool_join(pool, item.name, "", "[]"),
                               {ELEMENT_ARRAY, item.encoding.element}};
    }
    case ELEMENT_MATRIX:
        return (SignatureType){read_matrix_name(reader)};
    case ELEMENT_POINTER:
        return (SignatureType){metadata_pool_join(pool, read_type(reader).name, "", "*")};
    default:
        if (element >= G_N_ELEMENTS(built_in_names))
            return (SignatureType){0};
        return (SignatureType){(char *)built_in_names[element],
                               {element == ELEMENT_OBJECT ? ELEMENT_BOXED : element}};
    }
}

/* A type that cannot be read has no name, and nothing after it can be read either. */
static SignatureType read_type(Reader *reader)
{
    SignatureType type = {0};
    if (++reader->depth <= MAX_DEPTH &&
        metadata_pool_charge(reader->names->tables->pool, sizeof type))
        type = read_type_of(reader, read_element(&reader->bytes));
    reader->depth--;
    return type.name == NULL || reader->bytes.broken ? (SignatureType){0} : type;
}

/* What follows the opening of a generic instance: its definition, then its type arguments. */
static Span open_generic(const Tables *tables, Token type)
{
    if (type.table != TABLE_TYPE_SPEC)
        return SPAN_BROKEN;
    Span bytes = tables_blob(tables, TYPE_SPEC_SIGNATURE, type.row);
    if (read_element(&bytes) != ELEMENT_GENERIC)
        return SPAN_BROKEN;
    read_element(&bytes); /* class or value type */
    return bytes;
}

TypeName signature_definition(Names *names, Token type)
{
    Span generic = open_generic(names->tables, type);
    if (!generic.broken)
        type = tables_read_type_token(names->tables, &generic);
    return names_get(names, type);
}

GArray *signature_type_arguments(Names *names, Token type)
{
    GArray *arguments = g_array_new(false, false, sizeof(SignatureType));
    Reader reader = {names, open_generic(names->tables, type)};
    span_read_packed(&reader.bytes); /* the definition */
    for (uint32_t left = span_read_packed(&reader.bytes); left > 0; left--) {
        SignatureType argument = read_type(&reader);
        if (argument.name == NULL)
            break;
        g_array_append_val(arguments, argument);
    }
    return arguments;
}

GArray *signature_parameters(Names *names, Span method, const GArray *type_arguments)
{
    GArray *parameters = g_array_new(false, false, sizeof(SignatureType));
    Reader reader = {names, method, type_arguments};
    span_take(&reader.bytes, 1); /* calling convention */
    uint32_t count = span_read_packed(&reader.bytes);
    read_type(&reader); /* result */
    for (bool is_sound = true; is_sound && parameters->len < count;) {
        SignatureType parameter = read_type(&reader);
        g_array_append_val(parameters, parameter);
        is_sound = parameter.name != NULL;
    }
    return parameters;
}
