/* Private to metadata*.c: the cells of the metadata tables, read in place (II.22, II.24.2.6).
 *
 * Rows count from 1. Every cell of a row that does not exist is 0, which refers to nothing. */
#pragma once
#include "formats/metadata/pe.h"
#include "formats/metadata/pool.h"

typedef enum {
    TABLE_MODULE,
    TABLE_TYPE_REF,
    TABLE_TYPE_DEF,
    TABLE_FIELD_PTR,
    TABLE_FIELD,
    TABLE_METHOD_PTR,
    TABLE_METHOD,
    TABLE_PARAM_PTR,
    TABLE_PARAM,
    TABLE_INTERFACE_IMPL,
    TABLE_MEMBER_REF,
    TABLE_CONSTANT,
    TABLE_ATTRIBUTE,
    TABLE_FIELD_MARSHAL,
    TABLE_SECURITY,
    TABLE_CLASS_LAYOUT,
    TABLE_FIELD_LAYOUT,
    TABLE_SIGNATURE,
    TABLE_EVENT_MAP,
    TABLE_EVENT_PTR,
    TABLE_EVENT,
    TABLE_PROPERTY_MAP,
    TABLE_PROPERTY_PTR,
    TABLE_PROPERTY,
    TABLE_METHOD_SEMANTICS,
    TABLE_METHOD_IMPL,
    TABLE_MODULE_REF,
    TABLE_TYPE_SPEC,
    TABLE_IMPL_MAP,
    TABLE_FIELD_RVA,
    TABLE_EDIT_LOG,
    TABLE_EDIT_MAP,
    TABLE_ASSEMBLY,
    TABLE_ASSEMBLY_PROCESSOR,
    TABLE_ASSEMBLY_OS,
    TABLE_ASSEMBLY_REF,
    TABLE_ASSEMBLY_REF_PROCESSOR,
    TABLE_ASSEMBLY_REF_OS,
    TABLE_FILE,
    TABLE_EXPORTED_TYPE,
    TABLE_RESOURCE,
    TABLE_NESTED_CLASS,
    TABLE_GENERIC_PARAM,
    TABLE_METHOD_SPEC,
    TABLE_GENERIC_CONSTRAINT,
    TABLE_NONE, /* has no rows */
    TABLE_COUNT,
} TableId;

/* The columns that lanes reads: a table and a position in it. */
#define COLUMN(table, position) ((table) << 4 | (position))
typedef enum {
    TYPE_REF_SCOPE = COLUMN(TABLE_TYPE_REF, 0),
    TYPE_REF_NAME = COLUMN(TABLE_TYPE_REF, 1),
    TYPE_REF_NAMESPACE = COLUMN(TABLE_TYPE_REF, 2),
    TYPE_DEF_FLAGS = COLUMN(TABLE_TYPE_DEF, 0),
    TYPE_DEF_NAME = COLUMN(TABLE_TYPE_DEF, 1),
    TYPE_DEF_NAMESPACE = COLUMN(TABLE_TYPE_DEF, 2),
    TYPE_DEF_BASE = COLUMN(TABLE_TYPE_DEF, 3),
    TYPE_DEF_FIELDS = COLUMN(TABLE_TYPE_DEF, 4),
    TYPE_DEF_METHODS = COLUMN(TABLE_TYPE_DEF, 5),
    FIELD_FLAGS = COLUMN(TABLE_FIELD, 0),
    FIELD_NAME = COLUMN(TABLE_FIELD, 1),
    FIELD_SIGNATURE = COLUMN(TABLE_FIELD, 2),
    METHOD_ADDRESS = COLUMN(TABLE_METHOD, 0),
    METHOD_FLAGS = COLUMN(TABLE_METHOD, 2),
    METHOD_NAME = COLUMN(TABLE_METHOD, 3),
    METHOD_SIGNATURE = COLUMN(TABLE_METHOD, 4),
    METHOD_PARAMS = COLUMN(TABLE_METHOD, 5),
    INTERFACE_IMPL_TYPE = COLUMN(TABLE_INTERFACE_IMPL, 0),
    INTERFACE_IMPL_INTERFACE = COLUMN(TABLE_INTERFACE_IMPL, 1),
    MEMBER_REF_PARENT = COLUMN(TABLE_MEMBER_REF, 0),
    MEMBER_REF_NAME = COLUMN(TABLE_MEMBER_REF, 1),
    MEMBER_REF_SIGNATURE = COLUMN(TABLE_MEMBER_REF, 2),
    ATTRIBUTE_PARENT = COLUMN(TABLE_ATTRIBUTE, 0),
    ATTRIBUTE_CONSTRUCTOR = COLUMN(TABLE_ATTRIBUTE, 1),
    ATTRIBUTE_VALUE = COLUMN(TABLE_ATTRIBUTE, 2),
    PROPERTY_MAP_TYPE = COLUMN(TABLE_PROPERTY_MAP, 0),
    PROPERTY_MAP_PROPERTIES = COLUMN(TABLE_PROPERTY_MAP, 1),
    PROPERTY_NAME = COLUMN(TABLE_PROPERTY, 1),
    TYPE_SPEC_SIGNATURE = COLUMN(TABLE_TYPE_SPEC, 0),
    ASSEMBLY_REF_NAME = COLUMN(TABLE_ASSEMBLY_REF, 6),
    NESTED_CLASS_INNER = COLUMN(TABLE_NESTED_CLASS, 0),
    NESTED_CLASS_OUTER = COLUMN(TABLE_NESTED_CLASS, 1),
    METHOD_SPEC_METHOD = COLUMN(TABLE_METHOD_SPEC, 0),
    PARAM_NAME = COLUMN(TABLE_PARAM, 2),
    CLASS_LAYOUT_SIZE = COLUMN(TABLE_CLASS_LAYOUT, 1),
    EVENT_MAP_EVENTS = COLUMN(TABLE_EVENT_MAP, 1),
    PROPERTY_SIGNATURE = COLUMN(TABLE_PROPERTY, 2),
    SIGNATURE_BLOB = COLUMN(TABLE_SIGNATURE, 0),
    METHOD_SPEC_ARGUMENTS = COLUMN(TABLE_METHOD_SPEC, 1),
    FIELD_RVA_ADDRESS = COLUMN(TABLE_FIELD_RVA, 0),
    EXPORTED_TYPE_HINT = COLUMN(TABLE_EXPORTED_TYPE, 1),
    RESOURCE_OFFSET = COLUMN(TABLE_RESOURCE, 0),
    RESOURCE_FILE = COLUMN(TABLE_RESOURCE, 3),
} Column;

#define TABLE_MAX_COLUMNS 9

typedef struct {
    const uint8_t *cells;
    uint32_t rows;
    uint8_t row_size;
    uint8_t offsets[TABLE_MAX_COLUMNS + 1]; /* of each column, then of the row's end */
} Table;

typedef struct {
    Table table[TABLE_COUNT];
    Span strings, blobs;
    Pool *pool;
} Tables;

/* A row that exists, or {TABLE_NONE, 0}. */
typedef struct {
    TableId table;
    uint32_t row;
} Token;

/* The row of <Module>, which owns global methods and fields. */
#define MODULE_TYPE 1

/* A token as instructions and the runtime write it. */
static inline Token token_unpack(uint32_t packed)
{
    return (Token){MIN(packed >> 24, TABLE_NONE), packed & 0xFFFFFF};
}

/* The fields, methods, parameters or properties of one owner. */
typedef struct {
    TableId table;
    uint32_t next, end;
} RowList;

/* Borrows the streams' bytes and `pool`. */
bool tables_read(Tables *tables, const Streams *streams, Pool *pool, GError **error);

static inline uint32_t tables_rows(const Tables *tables, TableId table)
{
    return tables->table[table].rows;
}

typedef enum {
    CELL_NONE, /* past the end of a row */
    CELL_NUMBER,
    CELL_TEXT,
    CELL_GUID,
    CELL_BLOB,
    CELL_TOKEN, /* or a list */
} CellKind;

CellKind tables_cell_kind(Column column);
uint32_t tables_cell(const Tables *tables, Column column, uint32_t row);
Token tables_token(const Tables *tables, Column column, uint32_t row);

/* A TypeDef, TypeRef or TypeSpec as a signature writes it. */
Token tables_read_type_token(const Tables *tables, Span *signature);

/* Kept in the pool; NULL when damaged. */
char *tables_text(const Tables *tables, Column column, uint32_t row);

bool tables_text_is(const Tables *tables, Column column, uint32_t row, const char *text);

/* Broken when damaged. */
Span tables_blob(const Tables *tables, Column column, uint32_t row);

/* Empty when damaged. */
RowList tables_list(const Tables *tables, Column column, uint32_t row);

/* The next row of a list, or 0 at its end. */
uint32_t tables_next(const Tables *tables, RowList *list);
