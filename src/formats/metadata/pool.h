/* Private to metadata*.c: the owner of all that is decoded, and the bound on decoding.
 *
 * Rows share strings, blobs and lists, so a small damaged file can describe far more than it holds.
 * Each byte allocated or scanned is therefore charged to an allowance. Allocation never fails;
 * instead, once the allowance is spent, every string, blob and list reads as damaged. */
#pragma once
#include "formats/metadata/span.h"

#include <glib.h>

typedef struct {
    GStringChunk *texts;
    GPtrArray *blocks;
    GPtrArray *arrays;
    GPtrArray *empty; /* shared by whatever never gains an item */
    uint64_t allowance;
} Pool;

void metadata_pool_init(Pool *pool, size_t metadata_size);
void metadata_pool_clear(Pool *pool);

/* False once the allowance is spent. */
bool metadata_pool_charge(Pool *pool, uint64_t bytes);

/* Zeroed. */
void *metadata_pool_alloc(Pool *pool, size_t size);
#define metadata_pool_new(pool, Type, count)                                                       \
    ((Type *)metadata_pool_alloc(pool, sizeof(Type) * (count)))

GPtrArray *metadata_pool_array(Pool *pool);

/* Any bytes as text (base/text.h); NULL for a broken span. */
char *metadata_pool_text(Pool *pool, Span bytes);

/* Three texts as one; NULL when the first or last is NULL, or the allowance is spent. */
char *metadata_pool_join(Pool *pool, const char *first, const char *between, const char *last);
