#include "formats/metadata/names.h"

#include "base/text.h"

#include <string.h>

enum {
    MAX_NESTING = 64 /* also ends a type that encloses itself */
};

void names_init(Names *names, const Tables *tables)
{
    size_t defined = tables_rows(tables, TABLE_TYPE_DEF) + 1;
    *names = (Names){
        .tables = tables,
        .defined = metadata_pool_new(tables->pool, TypeName, defined),
        .referenced =
            metadata_pool_new(tables->pool, TypeName, tables_rows(tables, TABLE_TYPE_REF) + 1),
        .outer_types = metadata_pool_new(tables->pool, uint32_t, defined),
    };
    for (uint32_t row = 1; row <= tables_rows(tables, TABLE_NESTED_CLASS); row++)
        names->outer_types[tables_token(tables, NESTED_CLASS_INNER, row).row] =
            tables_token(tables, NESTED_CLASS_OUTER, row).row;
}

void names_clear(Names *names)
{
    g_clear_pointer(&names->defined_rows, g_hash_table_unref);
    g_clear_pointer(&names->referenced_rows, g_hash_table_unref);
}

/* The name without the types around it. */
static char *own_name(const Tables *tables, Token type)
{
    bool is_defined = type.table == TABLE_TYPE_DEF;
    char *name = tables_text(tables, is_defined ? TYPE_DEF_NAME : TYPE_REF_NAME, type.row);
    char *space =
        tables_text(tables, is_defined ? TYPE_DEF_NAMESPACE : TYPE_REF_NAMESPACE, type.row);
    return text_is_empty(space) ? name : metadata_pool_join(tables->pool, space, ".", name);
}

/* What holds a type: another of its own table, an assembly, or this module. */
static Token scope_of(const Names *names, Token type)
{
    if (type.table == TABLE_TYPE_REF)
        return tables_token(names->tables, TYPE_REF_SCOPE, type.row);
    uint32_t outer = names->outer_types[type.row];
    return (Token){outer == 0 ? TABLE_NONE : TABLE_TYPE_DEF, outer};
}

static TypeName resolve(Names *names, Token type, unsigned depth)
{
    if ((type.table != TABLE_TYPE_DEF && type.table != TABLE_TYPE_REF) || depth > MAX_NESTING)
        return (TypeName){0};
    TypeName *known =
        (type.table == TABLE_TYPE_DEF ? names->defined : names->referenced) + type.row;
    const Tables *tables = names->tables;
    if (known->name != NULL || !metadata_pool_charge(tables->pool, 1))
        return *known;
    Token scope = scope_of(names, type);
    if (scope.table == type.table) {
        *known = resolve(names, scope, depth + 1);
        if (known->name != NULL)
            known->name =
                metadata_pool_join(tables->pool, known->name, "+", own_name(tables, type));
        return *known;
    }
    if (scope.table == TABLE_ASSEMBLY_REF)
        known->assembly = tables_text(tables, ASSEMBLY_REF_NAME, scope.row);
    known->name = own_name(tables, type);
    return *known;
}

TypeName names_get(Names *names, Token type)
{
    return resolve(names, type, 0);
}

static GHashTable *index_names(Names *names, TableId table)
{
    GHashTable *rows = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t row = 1; row <= tables_rows(names->tables, table); row++) {
        char *name = names_get(names, (Token){table, row}).name;
        if (name != NULL)
            g_hash_table_insert(rows, name, GUINT_TO_POINTER(row));
    }
    return rows;
}

uint32_t names_find(Names *names, TableId table, const char *name)
{
    GHashTable **rows = table == TABLE_TYPE_DEF ? &names->defined_rows : &names->referenced_rows;
    if (*rows == NULL)
        *rows = index_names(names, table);
    return GPOINTER_TO_UINT(g_hash_table_lookup(*rows, name));
}

/* `at` is on a '['; the result is past its ']'. */
static const char *skip_brackets(const char *at)
{
    size_t depth = 0;
    for (; *at != '\0'; at++) {
        if (*at == '\\' && at[1] != '\0')
            at++;
        else if (*at == '[')
            depth++;
        else if (*at == ']' && --depth == 0)
            return at + 1;
    }
    return at;
}

char *names_simplify(Pool *pool, const char *qualified)
{
    if (qualified == NULL)
        return NULL;
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = qualified; *at != '\0' && *at != ',';) {
        if (*at == '[') {
            const char *end = skip_brackets(at);
            bool is_array = at[1 + strspn(at + 1, ",*")] == ']';
            if (is_array)
                g_string_append_len(name, at, end - at);
            at = end;
            continue;
        }
        if (*at == '\\' && at[1] != '\0')
            at++;
        g_string_append_c(name, *at++);
    }
    return metadata_pool_text(pool, (Span){(const uint8_t *)name->str, name->len});
}
