#include "formats/metadata/attribute.h"

#include "base/collections.h"
#include "formats/metadata/value.h"

#include <string.h>

enum {
    CONSTRUCTOR_COST = 256 /* its table and array, which are outside the pool */
};

typedef struct {
    MetaAttribute shared;  /* all but the arguments */
    GArray *parameters;    /* of SignatureType */
    GHashTable *instances; /* MetaAttribute by blob offset */
} Constructor;

static void constructor_free(void *data)
{
    Constructor *constructor = data;
    if (constructor == NULL)
        return;
    g_array_unref(constructor->parameters);
    g_hash_table_unref(constructor->instances);
    g_free(constructor);
}

void attributes_init(Attributes *attributes, Names *names)
{
    *attributes = (Attributes){names, g_hash_table_new_full(NULL, NULL, NULL, constructor_free)};
}

void attributes_clear(Attributes *attributes)
{
    g_clear_pointer(&attributes->constructors, g_hash_table_unref);
}

/* Compilers put these on most members, and none says how to run a test. */
static bool is_left_out(const char *type)
{
    static const char *const prefixes[] = {
        "System.Runtime.CompilerServices.",
        "System.Diagnostics.",
        "Microsoft.FSharp.Core.",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (strncmp(type, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static uint32_t *find_method_owners(const Tables *tables)
{
    uint32_t *owners =
        metadata_pool_new(tables->pool, uint32_t, tables_rows(tables, TABLE_METHOD) + 1);
    for (uint32_t type = 1; type <= tables_rows(tables, TABLE_TYPE_DEF); type++) {
        RowList methods = tables_list(tables, TYPE_DEF_METHODS, type);
        for (uint32_t method; (method = tables_next(tables, &methods)) != 0;)
            owners[method] = type;
    }
    return owners;
}

static Token owner_of(Attributes *attributes, Token method)
{
    const Tables *tables = attributes->names->tables;
    if (method.table != TABLE_METHOD)
        return tables_token(tables, MEMBER_REF_PARENT, method.row);
    if (attributes->method_owners == NULL)
        attributes->method_owners = find_method_owners(tables);
    uint32_t owner = attributes->method_owners[method.row];
    return (Token){owner == 0 ? TABLE_NONE : TABLE_TYPE_DEF, owner};
}

/* NULL when its attributes are left out. */
static Constructor *constructor_new(Attributes *attributes, Token method)
{
    Names *names = attributes->names;
    Pool *pool = names->tables->pool;
    Token owner = owner_of(attributes, method);
    TypeName type = signature_definition(names, owner);
    if (type.name == NULL || is_left_out(type.name) ||
        !metadata_pool_charge(pool, CONSTRUCTOR_COST))
        return NULL;

    g_autoptr(GArray) type_arguments = signature_type_arguments(names, owner);
    GPtrArray *argument_names = metadata_pool_array(pool);
    for (size_t i = 0; i < type_arguments->len; i++)
        g_ptr_array_add(argument_names, g_array_index(type_arguments, SignatureType, i).name);

    Column column = method.table == TABLE_METHOD ? METHOD_SIGNATURE : MEMBER_REF_SIGNATURE;
    Span signature = tables_blob(names->tables, column, method.row);
    return NEW(Constructor, .shared = {type.name, type.assembly, argument_names},
               .parameters = signature_parameters(names, signature, type_arguments),
               .instances = g_hash_table_new(NULL, NULL));
}

static Constructor *constructor_of(Attributes *attributes, uint32_t row)
{
    const Tables *tables = attributes->names->tables;
    void *key = GUINT_TO_POINTER(tables_cell(tables, ATTRIBUTE_CONSTRUCTOR, row));
    void *constructor;
    if (!g_hash_table_lookup_extended(attributes->constructors, key, NULL, &constructor)) {
        constructor = constructor_new(attributes, tables_token(tables, ATTRIBUTE_CONSTRUCTOR, row));
        g_hash_table_insert(attributes->constructors, key, constructor);
    }
    return constructor;
}

MetaAttribute *attributes_get(Attributes *attributes, uint32_t row)
{
    Constructor *constructor = constructor_of(attributes, row);
    if (constructor == NULL)
        return NULL;
    const Tables *tables = attributes->names->tables;
    void *key = GUINT_TO_POINTER(tables_cell(tables, ATTRIBUTE_VALUE, row));
    MetaAttribute *attribute = g_hash_table_lookup(constructor->instances, key);
    if (attribute != NULL)
        return attribute;
    attribute = metadata_pool_new(tables->pool, MetaAttribute, 1);
    *attribute = constructor->shared;
    Span blob = tables_blob(tables, ATTRIBUTE_VALUE, row);
    attribute->arguments = values_read(attributes->names, blob, constructor->parameters);
    g_hash_table_insert(constructor->instances, key, attribute);
    return attribute;
}
