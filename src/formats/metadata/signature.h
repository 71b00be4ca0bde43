/* Private to metadata*.c: the types that signatures spell out (II.23.2). */
#pragma once
#include "formats/metadata/names.h"

/* II.23.1.16 */
typedef enum {
    ELEMENT_UNKNOWN = 0x00,
    ELEMENT_VOID = 0x01,
    ELEMENT_BOOL = 0x02,
    ELEMENT_CHAR = 0x03,
    ELEMENT_I8 = 0x04,
    ELEMENT_U8 = 0x05,
    ELEMENT_I16 = 0x06,
    ELEMENT_U16 = 0x07,
    ELEMENT_I32 = 0x08,
    ELEMENT_U32 = 0x09,
    ELEMENT_I64 = 0x0A,
    ELEMENT_U64 = 0x0B,
    ELEMENT_FLOAT = 0x0C,
    ELEMENT_DOUBLE = 0x0D,
    ELEMENT_STRING = 0x0E,
    ELEMENT_POINTER = 0x0F,
    ELEMENT_REFERENCE = 0x10,
    ELEMENT_VALUE_TYPE = 0x11,
    ELEMENT_CLASS = 0x12,
    ELEMENT_TYPE_PARAMETER = 0x13,
    ELEMENT_MATRIX = 0x14,
    ELEMENT_GENERIC = 0x15,
    ELEMENT_NATIVE_INT = 0x18,
    ELEMENT_NATIVE_UINT = 0x19,
    ELEMENT_FUNCTION = 0x1B,
    ELEMENT_OBJECT = 0x1C,
    ELEMENT_ARRAY = 0x1D,
    ELEMENT_METHOD_PARAMETER = 0x1E,
    ELEMENT_REQUIRED_MODIFIER = 0x1F,
    ELEMENT_OPTIONAL_MODIFIER = 0x20,
    ELEMENT_SENTINEL = 0x41,
    ELEMENT_PINNED = 0x45,
    /* Only in the values of attributes. */
    ELEMENT_TYPE = 0x50,
    ELEMENT_BOXED = 0x51,
    ELEMENT_NAMED_FIELD = 0x53,
    ELEMENT_NAMED_PROPERTY = 0x54,
    ELEMENT_ENUM = 0x55,
} Element;

/* How an attribute stores a value. An enum goes by its underlying type. */
typedef struct {
    Element element;
    Element item; /* of an ELEMENT_ARRAY */
} Encoding;

typedef struct {
    char *name;
    Encoding encoding;
} SignatureType;

/* Of a TypeDef, a TypeRef, or the definition behind a generic TypeSpec. */
TypeName signature_definition(Names *names, Token type);

/* Of SignatureType, as far as they can be read; empty unless `type` is a generic TypeSpec. The
 * caller owns the array. */
GArray *signature_type_arguments(Names *names, Token type);

/* Of SignatureType; the first that cannot be read is ELEMENT_UNKNOWN and ends the array, which the
 * caller owns. `type_arguments` are those of the method's class. */
GArray *signature_parameters(Names *names, Span method, const GArray *type_arguments);

/* The underlying type of an enum: 32 bits unless this assembly defines it. */
Element signature_enum_element(Names *names, TypeName type);
