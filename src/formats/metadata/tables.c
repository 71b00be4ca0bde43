#include "formats/metadata/tables.h"

#include <string.h>

/* What a column holds. A TableId stands for an index into that table; none points at TABLE_MODULE,
 * so 0 ends a row. */
enum {
    U16 = TABLE_COUNT,
    U32,
    STRING,
    GUID,
    BLOB,
    /* Coded indexes: the low bits choose a table. */
    TYPE_DEF_OR_REF,
    HAS_CONSTANT,
    HAS_ATTRIBUTE,
    HAS_MARSHAL,
    HAS_SECURITY,
    MEMBER_PARENT,
    HAS_SEMANTICS,
    METHOD_DEF_OR_REF,
    FORWARDED,
    IMPLEMENTATION,
    CONSTRUCTOR,
    SCOPE,
    TYPE_OR_METHOD,
    KIND_COUNT,
};

enum {
    WIDE_STRINGS = 0x01,
    WIDE_GUIDS = 0x02,
    WIDE_BLOBS = 0x04,
    EXTRA_DATA = 0x40, /* four bytes follow the row counts */
};

static const uint8_t schema[TABLE_COUNT][TABLE_MAX_COLUMNS] = {
    [TABLE_MODULE] = {U16, STRING, GUID, GUID, GUID},
    [TABLE_TYPE_REF] = {SCOPE, STRING, STRING},
    [TABLE_TYPE_DEF] = {U32, STRING, STRING, TYPE_DEF_OR_REF, TABLE_FIELD, TABLE_METHOD},
    [TABLE_FIELD_PTR] = {TABLE_FIELD},
    [TABLE_FIELD] = {U16, STRING, BLOB},
    [TABLE_METHOD_PTR] = {TABLE_METHOD},
    [TABLE_METHOD] = {U32, U16, U16, STRING, BLOB, TABLE_PARAM},
    [TABLE_PARAM_PTR] = {TABLE_PARAM},
    [TABLE_PARAM] = {U16, U16, STRING},
    [TABLE_INTERFACE_IMPL] = {TABLE_TYPE_DEF, TYPE_DEF_OR_REF},
    [TABLE_MEMBER_REF] = {MEMBER_PARENT, STRING, BLOB},
    [TABLE_CONSTANT] = {U16, HAS_CONSTANT, BLOB},
    [TABLE_ATTRIBUTE] = {HAS_ATTRIBUTE, CONSTRUCTOR, BLOB},
    [TABLE_FIELD_MARSHAL] = {HAS_MARSHAL, BLOB},
    [TABLE_SECURITY] = {U16, HAS_SECURITY, BLOB},
    [TABLE_CLASS_LAYOUT] = {U16, U32, TABLE_TYPE_DEF},
    [TABLE_FIELD_LAYOUT] = {U32, TABLE_FIELD},
    [TABLE_SIGNATURE] = {BLOB},
    [TABLE_EVENT_MAP] = {TABLE_TYPE_DEF, TABLE_EVENT},
    [TABLE_EVENT_PTR] = {TABLE_EVENT},
    [TABLE_EVENT] = {U16, STRING, TYPE_DEF_OR_REF},
    [TABLE_PROPERTY_MAP] = {TABLE_TYPE_DEF, TABLE_PROPERTY},
    [TABLE_PROPERTY_PTR] = {TABLE_PROPERTY},
    [TABLE_PROPERTY] = {U16, STRING, BLOB},
    [TABLE_METHOD_SEMANTICS] = {U16, TABLE_METHOD, HAS_SEMANTICS},
    [TABLE_METHOD_IMPL] = {TABLE_TYPE_DEF, METHOD_DEF_OR_REF, METHOD_DEF_OR_REF},
    [TABLE_MODULE_REF] = {STRING},
    [TABLE_TYPE_SPEC] = {BLOB},
    [TABLE_IMPL_MAP] = {U16, FORWARDED, STRING, TABLE_MODULE_REF},
    [TABLE_FIELD_RVA] = {U32, TABLE_FIELD},
    [TABLE_EDIT_LOG] = {U32, U32},
    [TABLE_EDIT_MAP] = {U32},
    [TABLE_ASSEMBLY] = {U32, U16, U16, U16, U16, U32, BLOB, STRING, STRING},
    [TABLE_ASSEMBLY_PROCESSOR] = {U32},
    [TABLE_ASSEMBLY_OS] = {U32, U32, U32},
    [TABLE_ASSEMBLY_REF] = {U16, U16, U16, U16, U32, BLOB, STRING, STRING, BLOB},
    [TABLE_ASSEMBLY_REF_PROCESSOR] = {U32, TABLE_ASSEMBLY_REF},
    [TABLE_ASSEMBLY_REF_OS] = {U32, U32, U32, TABLE_ASSEMBLY_REF},
    [TABLE_FILE] = {U32, STRING, BLOB},
    [TABLE_EXPORTED_TYPE] = {U32, U32, STRING, STRING, IMPLEMENTATION},
    [TABLE_RESOURCE] = {U32, U32, STRING, IMPLEMENTATION},
    [TABLE_NESTED_CLASS] = {TABLE_TYPE_DEF, TABLE_TYPE_DEF},
    [TABLE_GENERIC_PARAM] = {U16, U16, TYPE_OR_METHOD, STRING},
    [TABLE_METHOD_SPEC] = {METHOD_DEF_OR_REF, BLOB},
    [TABLE_GENERIC_CONSTRAINT] = {TABLE_GENERIC_PARAM, TYPE_DEF_OR_REF},
};

typedef struct {
    const uint8_t *tables;
    size_t count;
} Coding;

#define CODING(...)                                                                                \
    {                                                                                              \
        (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})                     \
    }

static const Coding codings[KIND_COUNT] = {
    [TYPE_DEF_OR_REF] = CODING(TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC),
    [HAS_CONSTANT] = CODING(TABLE_FIELD, TABLE_PARAM, TABLE_PROPERTY),
    [HAS_ATTRIBUTE] =
        CODING(TABLE_METHOD, TABLE_FIELD, TABLE_TYPE_REF, TABLE_TYPE_DEF, TABLE_PARAM,
               TABLE_INTERFACE_IMPL, TABLE_MEMBER_REF, TABLE_MODULE, TABLE_SECURITY, TABLE_PROPERTY,
               TABLE_EVENT, TABLE_SIGNATURE, TABLE_MODULE_REF, TABLE_TYPE_SPEC, TABLE_ASSEMBLY,
               TABLE_ASSEMBLY_REF, TABLE_FILE, TABLE_EXPORTED_TYPE, TABLE_RESOURCE,
               TABLE_GENERIC_PARAM, TABLE_GENERIC_CONSTRAINT, TABLE_METHOD_SPEC),
    [HAS_MARSHAL] = CODING(TABLE_FIELD, TABLE_PARAM),
    [HAS_SECURITY] = CODING(TABLE_TYPE_DEF, TABLE_METHOD, TABLE_ASSEMBLY),
    [MEMBER_PARENT] =
        CODING(TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_MODULE_REF, TABLE_METHOD, TABLE_TYPE_SPEC),
    [HAS_SEMANTICS] = CODING(TABLE_EVENT, TABLE_PROPERTY),
    [METHOD_DEF_OR_REF] = CODING(TABLE_METHOD, TABLE_MEMBER_REF),
    [FORWARDED] = CODING(TABLE_FIELD, TABLE_METHOD),
    [IMPLEMENTATION] = CODING(TABLE_FILE, TABLE_ASSEMBLY_REF, TABLE_EXPORTED_TYPE),
    [CONSTRUCTOR] = CODING(TABLE_NONE, TABLE_NONE, TABLE_METHOD, TABLE_MEMBER_REF, TABLE_NONE),
    [SCOPE] = CODING(TABLE_MODULE, TABLE_MODULE_REF, TABLE_ASSEMBLY_REF, TABLE_TYPE_REF),
    [TYPE_OR_METHOD] = CODING(TABLE_TYPE_DEF, TABLE_METHOD),
};

static unsigned tag_bits(const Coding *coding)
{
    return g_bit_storage(coding->count - 1);
}

static bool is_wide(const Tables *tables, uint8_t kind, uint8_t heap_flags)
{
    switch (kind) {
    case U16:
        return false;
    case U32:
        return true;
    case STRING:
        return heap_flags & WIDE_STRINGS;
    case GUID:
        return heap_flags & WIDE_GUIDS;
    case BLOB:
        return heap_flags & WIDE_BLOBS;
    }
    if (kind < TABLE_COUNT)
        return tables_rows(tables, kind) > UINT16_MAX;
    const Coding *coding = &codings[kind];
    for (size_t i = 0; i < coding->count; i++)
        if (tables_rows(tables, coding->tables[i]) >> (16 - tag_bits(coding)) != 0)
            return true;
    return false;
}

static void lay_out(Tables *tables, TableId id, uint8_t heap_flags, Span *stream)
{
    Table *table = &tables->table[id];
    for (size_t i = 0; i < TABLE_MAX_COLUMNS && schema[id][i] != 0; i++) {
        table->row_size += is_wide(tables, schema[id][i], heap_flags) ? 4 : 2;
        table->offsets[i + 1] = table->row_size;
    }
    table->cells = span_take(stream, (uint64_t)table->rows * table->row_size).at;
}

bool tables_read(Tables *tables, const Streams *streams, Pool *pool, GError **error)
{
    *tables = (Tables){.strings = streams->strings, .blobs = streams->blobs, .pool = pool};
    Span stream = streams->tables;
    span_take(&stream, 6); /* reserved, version */
    uint8_t heap_flags = span_read(&stream, 1);
    span_take(&stream, 1); /* reserved */
    uint64_t present = span_read(&stream, 8);
    span_take(&stream, 8); /* which tables are sorted: nothing here relies on an order */
    for (unsigned id = 0; id < 64; id++) {
        uint32_t rows = (present >> id & 1) != 0 ? span_read(&stream, 4) : 0;
        if (id < TABLE_NONE)
            tables->table[id].rows = rows;
    }
    if (heap_flags & EXTRA_DATA)
        span_take(&stream, 4);
    for (TableId id = 0; id < TABLE_NONE; id++)
        lay_out(tables, id, heap_flags, &stream);
    return !stream.broken ||
           fail(error, EXIT_SETUP, "its metadata tables are cut short; build it again");
}

static TableId table_of(Column column)
{
    return column >> 4;
}

static size_t position_of(Column column)
{
    return column & 0xF;
}

static uint8_t kind_of(Column column)
{
    return schema[table_of(column)][position_of(column)];
}

CellKind tables_cell_kind(Column column)
{
    uint8_t kind = position_of(column) < TABLE_MAX_COLUMNS ? kind_of(column) : 0;
    return kind == 0                    ? CELL_NONE
           : kind == U16 || kind == U32 ? CELL_NUMBER
           : kind == STRING             ? CELL_TEXT
           : kind == GUID               ? CELL_GUID
           : kind == BLOB               ? CELL_BLOB
                                        : CELL_TOKEN;
}

static bool has_row(const Tables *tables, TableId table, uint32_t row)
{
    return row > 0 && row <= tables_rows(tables, table);
}

uint32_t tables_cell(const Tables *tables, Column column, uint32_t row)
{
    if (!has_row(tables, table_of(column), row))
        return 0;
    const Table *table = &tables->table[table_of(column)];
    const uint8_t *offset = &table->offsets[position_of(column)];
    Span cell = {table->cells + (size_t)(row - 1) * table->row_size + offset[0],
                 offset[1] - offset[0]};
    return span_read(&cell, cell.left);
}

static Token decode_token(const Tables *tables, uint8_t kind, uint32_t value)
{
    Token token = {kind, value};
    if (kind >= TABLE_COUNT) {
        const Coding *coding = &codings[kind];
        uint32_t tag = value & ((1U << tag_bits(coding)) - 1);
        token.table = tag < coding->count ? coding->tables[tag] : TABLE_NONE;
        token.row = value >> tag_bits(coding);
    }
    return has_row(tables, token.table, token.row) ? token : (Token){TABLE_NONE, 0};
}

Token tables_token(const Tables *tables, Column column, uint32_t row)
{
    return decode_token(tables, kind_of(column), tables_cell(tables, column, row));
}

Token tables_read_type_token(const Tables *tables, Span *signature)
{
    return decode_token(tables, TYPE_DEF_OR_REF, span_read_packed(signature));
}

char *tables_text(const Tables *tables, Column column, uint32_t row)
{
    Span heap = span_from(tables->strings, tables_cell(tables, column, row));
    if (heap.left == 0 || !metadata_pool_charge(tables->pool, 1))
        return NULL;
    return metadata_pool_text(tables->pool,
                              span_take(&heap, strnlen((const char *)heap.at, heap.left)));
}

bool tables_text_is(const Tables *tables, Column column, uint32_t row, const char *text)
{
    Span own = span_slice(tables->strings, tables_cell(tables, column, row), strlen(text) + 1);
    return !own.broken && memcmp(own.at, text, own.left) == 0;
}

Span tables_blob(const Tables *tables, Column column, uint32_t row)
{
    Span heap = span_from(tables->blobs, tables_cell(tables, column, row));
    Span blob = span_take(&heap, span_read_packed(&heap));
    return metadata_pool_charge(tables->pool, blob.left) ? blob : SPAN_BROKEN;
}

/* In a "#-" stream a list may run through a table of pointers, which precedes its targets. */
static TableId listed_table(const Tables *tables, TableId target)
{
    return tables_rows(tables, target - 1) > 0 ? target - 1 : target;
}

RowList tables_list(const Tables *tables, Column column, uint32_t row)
{
    RowList list = {kind_of(column), tables_cell(tables, column, row)};
    list.end = tables_rows(tables, listed_table(tables, list.table)) + 1;
    if (has_row(tables, table_of(column), row + 1))
        list.end = MIN(list.end, tables_cell(tables, column, row + 1));
    if (list.next == 0 || list.next > list.end ||
        !metadata_pool_charge(tables->pool, list.end - list.next))
        list.next = list.end;
    return list;
}

uint32_t tables_next(const Tables *tables, RowList *list)
{
    TableId listed = listed_table(tables, list->table);
    while (list->next < list->end) {
        uint32_t row = list->next++;
        if (listed != list->table)
            row = tables_token(tables, COLUMN(listed, 0), row).row;
        if (row != 0)
            return row;
    }
    return 0;
}
