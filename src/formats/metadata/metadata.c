#include "formats/metadata/metadata.h"

#include "base/collections.h"
#include "formats/metadata/attribute.h"
#include "formats/metadata/signature.h"
#include "formats/metadata/waits.h"

struct Metadata {
    GBytes *image;
    Streams streams;
    Pool pool;
    Tables tables;
    Names names;
    Attributes attributes;
    /* NULL until asked for. */
    Waits *waits;
    GPtrArray *assembly_attributes;
    GPtrArray *types;
    MetaType *types_by_row; /* one that is left out has no name */
};

/* For each row of the tables that matter, the attributes that await their owner, or NULL. */
typedef struct {
    GPtrArray **by_row[TABLE_COUNT];
} Unclaimed;

Metadata *metadata_read(GBytes *image, GError **error)
{
    Span file = {g_bytes_get_data(image, NULL), g_bytes_get_size(image)};
    Streams streams;
    if (!pe_find_streams(file, &streams, error))
        return NULL;
    g_autoptr(Metadata) metadata = NEW(Metadata, .image = g_bytes_ref(image), .streams = streams);
    metadata_pool_init(&metadata->pool,
                       streams.tables.left + streams.strings.left + streams.blobs.left);
    if (!tables_read(&metadata->tables, &streams, &metadata->pool, error))
        return NULL;
    names_init(&metadata->names, &metadata->tables);
    attributes_init(&metadata->attributes, &metadata->names);
    return g_steal_pointer(&metadata);
}

void metadata_free(Metadata *metadata)
{
    if (metadata == NULL)
        return;
    attributes_clear(&metadata->attributes);
    names_clear(&metadata->names);
    metadata_pool_clear(&metadata->pool);
    g_bytes_unref(metadata->image);
    g_free(metadata);
}

const GPtrArray *metadata_attributes(Metadata *metadata)
{
    if (metadata->assembly_attributes != NULL)
        return metadata->assembly_attributes;
    metadata->assembly_attributes = metadata_pool_array(&metadata->pool);
    for (uint32_t row = 1; row <= tables_rows(&metadata->tables, TABLE_ATTRIBUTE); row++) {
        if (tables_token(&metadata->tables, ATTRIBUTE_PARENT, row).table != TABLE_ASSEMBLY)
            continue;
        MetaAttribute *attribute = attributes_get(&metadata->attributes, row);
        if (attribute != NULL)
            g_ptr_array_add(metadata->assembly_attributes, attribute);
    }
    return metadata->assembly_attributes;
}

static void gather_attributes(Metadata *metadata, Unclaimed *unclaimed)
{
    static const TableId owners[] = {TABLE_TYPE_DEF, TABLE_FIELD, TABLE_METHOD, TABLE_PARAM,
                                     TABLE_PROPERTY};
    const Tables *tables = &metadata->tables;
    for (size_t i = 0; i < G_N_ELEMENTS(owners); i++)
        unclaimed->by_row[owners[i]] =
            metadata_pool_new(&metadata->pool, GPtrArray *, tables_rows(tables, owners[i]) + 1);
    for (uint32_t row = 1; row <= tables_rows(tables, TABLE_ATTRIBUTE); row++) {
        Token owner = tables_token(tables, ATTRIBUTE_PARENT, row);
        if (unclaimed->by_row[owner.table] == NULL)
            continue;
        MetaAttribute *attribute = attributes_get(&metadata->attributes, row);
        if (attribute == NULL)
            continue;
        GPtrArray **list = &unclaimed->by_row[owner.table][owner.row];
        if (*list == NULL)
            *list = metadata_pool_array(&metadata->pool);
        g_ptr_array_add(*list, attribute);
    }
}

/* NULL when there are none. Only the first claim gets them, should damaged lists overlap. */
static GPtrArray *claim(Unclaimed *unclaimed, TableId table, uint32_t row)
{
    return g_steal_pointer(&unclaimed->by_row[table][row]);
}

static GPtrArray *claim_with_parameters(const Tables *tables, Unclaimed *unclaimed, uint32_t method)
{
    GPtrArray *attributes = claim(unclaimed, TABLE_METHOD, method);
    RowList parameters = tables_list(tables, METHOD_PARAMS, method);
    for (uint32_t row; (row = tables_next(tables, &parameters)) != 0;) {
        GPtrArray *more = claim(unclaimed, TABLE_PARAM, row);
        if (attributes == NULL)
            attributes = more;
        else if (more != NULL)
            g_ptr_array_extend(attributes, more, NULL, NULL);
    }
    return attributes;
}

static void add_members(Metadata *metadata, Unclaimed *unclaimed, MetaType *type, RowList rows,
                        Column name_column)
{
    const Tables *tables = &metadata->tables;
    bool is_method = rows.table == TABLE_METHOD;
    for (uint32_t row; (row = tables_next(tables, &rows)) != 0;) {
        GPtrArray *attributes = is_method ? claim_with_parameters(tables, unclaimed, row)
                                          : claim(unclaimed, rows.table, row);
        char *name = attributes == NULL ? NULL : tables_text(tables, name_column, row);
        if (name == NULL)
            continue;
        MetaMember *member = metadata_pool_new(&metadata->pool, MetaMember, 1);
        *member = (MetaMember){name, is_method, attributes,
                               is_method ? waits_of_method(metadata->waits, row) : 0};
        g_ptr_array_add(type->members, member);
    }
}

static void add_type(Metadata *metadata, Unclaimed *unclaimed, uint32_t row)
{
    const Tables *tables = &metadata->tables;
    char *name = names_get(&metadata->names, (Token){TABLE_TYPE_DEF, row}).name;
    if (name == NULL)
        return;
    TypeName base =
        signature_definition(&metadata->names, tables_token(tables, TYPE_DEF_BASE, row));
    GPtrArray *attributes = claim(unclaimed, TABLE_TYPE_DEF, row);
    MetaType *type = &metadata->types_by_row[row];
    *type = (MetaType){
        .name = name,
        .base = base.name,
        .base_assembly = base.name == NULL ? NULL : base.assembly,
        .interfaces = metadata_pool_array(&metadata->pool),
        .attributes = attributes == NULL ? metadata->pool.empty : attributes,
        .members = metadata_pool_array(&metadata->pool),
    };
    add_members(metadata, unclaimed, type, tables_list(tables, TYPE_DEF_FIELDS, row), FIELD_NAME);
    add_members(metadata, unclaimed, type, tables_list(tables, TYPE_DEF_METHODS, row), METHOD_NAME);
    g_ptr_array_add(metadata->types, type);
}

static MetaType *type_at(Metadata *metadata, uint32_t row)
{
    MetaType *type = &metadata->types_by_row[row];
    return type->name == NULL ? NULL : type;
}

static void add_properties(Metadata *metadata, Unclaimed *unclaimed)
{
    const Tables *tables = &metadata->tables;
    for (uint32_t row = 1; row <= tables_rows(tables, TABLE_PROPERTY_MAP); row++) {
        MetaType *type = type_at(metadata, tables_token(tables, PROPERTY_MAP_TYPE, row).row);
        if (type != NULL)
            add_members(metadata, unclaimed, type,
                        tables_list(tables, PROPERTY_MAP_PROPERTIES, row), PROPERTY_NAME);
    }
}

static void add_interfaces(Metadata *metadata)
{
    const Tables *tables = &metadata->tables;
    for (uint32_t row = 1; row <= tables_rows(tables, TABLE_INTERFACE_IMPL); row++) {
        MetaType *type = type_at(metadata, tables_token(tables, INTERFACE_IMPL_TYPE, row).row);
        Token interface = tables_token(tables, INTERFACE_IMPL_INTERFACE, row);
        char *name = signature_definition(&metadata->names, interface).name;
        if (type != NULL && name != NULL)
            g_ptr_array_add(type->interfaces, name);
    }
}

const GPtrArray *metadata_types(Metadata *metadata)
{
    if (metadata->types != NULL)
        return metadata->types;
    uint32_t count = tables_rows(&metadata->tables, TABLE_TYPE_DEF);
    metadata->types = metadata_pool_array(&metadata->pool);
    metadata->types_by_row = metadata_pool_new(&metadata->pool, MetaType, count + 1);
    metadata->waits = waits_new(&metadata->streams, &metadata->names);
    Unclaimed unclaimed = {0};
    gather_attributes(metadata, &unclaimed);
    for (uint32_t row = 1; row <= count; row++)
        add_type(metadata, &unclaimed, row);
    add_properties(metadata, &unclaimed);
    add_interfaces(metadata);
    return metadata->types;
}

const MetaType *metadata_find_type(Metadata *metadata, const char *name)
{
    metadata_types(metadata);
    return type_at(metadata, names_find(&metadata->names, TABLE_TYPE_DEF, name));
}

bool metadata_references_type(Metadata *metadata, const char *name)
{
    return names_find(&metadata->names, TABLE_TYPE_REF, name) != 0;
}

const MetaValue *meta_argument(const MetaAttribute *attribute, size_t position)
{
    if (position >= attribute->arguments->len)
        return NULL;
    const MetaValue *value = attribute->arguments->pdata[position];
    return value->name == NULL ? value : NULL;
}

const MetaValue *meta_named_argument(const MetaAttribute *attribute, const char *name)
{
    for (EACH(const MetaValue, value, attribute->arguments))
        if (value->name != NULL && g_str_equal(value->name, name))
            return value;
    return NULL;
}
