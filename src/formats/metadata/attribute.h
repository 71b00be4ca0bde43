/* Private to metadata*.c: rows of the attribute table as MetaAttribute. */
#pragma once
#include "formats/metadata/names.h"
#include "formats/metadata/types.h"

typedef struct {
    Names *names;
    GHashTable *constructors; /* by their cell in the attribute table */
    uint32_t *method_owners;  /* the TypeDef row of each method; NULL until needed */
} Attributes;

/* Borrows `names`. */
void attributes_init(Attributes *attributes, Names *names);
void attributes_clear(Attributes *attributes);

/* Kept in the pool, and shared by rows that say the same. NULL for a row that is left out. */
MetaAttribute *attributes_get(Attributes *attributes, uint32_t row);
