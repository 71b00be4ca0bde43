/* Private to metadata*.c: the full names of types, each worked out once and on demand. */
#pragma once
#include "formats/metadata/tables.h"

typedef struct {
    char *name;     /* NULL when damaged */
    char *assembly; /* NULL for this one */
} TypeName;

typedef struct {
    const Tables *tables;
    TypeName *defined, *referenced;             /* by TypeDef and TypeRef row */
    uint32_t *outer_types;                      /* by TypeDef row */
    GHashTable *defined_rows, *referenced_rows; /* by name; NULL until needed */
} Names;

/* Borrows `tables`. The names live in its pool. */
void names_init(Names *names, const Tables *tables);
void names_clear(Names *names);

/* Of a TypeDef or a TypeRef. */
TypeName names_get(Names *names, Token type);

/* The row of that name in TABLE_TYPE_DEF or TABLE_TYPE_REF, or 0. */
uint32_t names_find(Names *names, TableId table, const char *name);

/* "Ns.List`1[[Ns.Item, Items]][], Lists" as "Ns.List`1[]". NULL stays NULL. */
char *names_simplify(Pool *pool, const char *qualified);
