#include "formats/metadata/pool.h"

#include "base/text.h"

#include <string.h>

enum {
    BASE_ALLOWANCE = 8 << 20,
    ALLOWANCE_PER_BYTE = 32,
    ARRAY_COST = 64,
    TEXT_CHUNK_SIZE = 16 << 10,
};

void metadata_pool_init(Pool *pool, size_t metadata_size)
{
    *pool = (Pool){
        .texts = g_string_chunk_new(TEXT_CHUNK_SIZE),
        .blocks = g_ptr_array_new_with_free_func(g_free),
        .arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .allowance = BASE_ALLOWANCE + (uint64_t)metadata_size * ALLOWANCE_PER_BYTE,
    };
    pool->empty = metadata_pool_array(pool);
}

void metadata_pool_clear(Pool *pool)
{
    g_clear_pointer(&pool->texts, g_string_chunk_free);
    g_clear_pointer(&pool->blocks, g_ptr_array_unref);
    g_clear_pointer(&pool->arrays, g_ptr_array_unref);
}

bool metadata_pool_charge(Pool *pool, uint64_t bytes)
{
    pool->allowance -= MIN(bytes, pool->allowance);
    return pool->allowance > 0;
}

void *metadata_pool_alloc(Pool *pool, size_t size)
{
    metadata_pool_charge(pool, size);
    void *block = g_malloc0(size);
    g_ptr_array_add(pool->blocks, block);
    return block;
}

GPtrArray *metadata_pool_array(Pool *pool)
{
    metadata_pool_charge(pool, ARRAY_COST);
    GPtrArray *array = g_ptr_array_new();
    g_ptr_array_add(pool->arrays, array);
    return array;
}

static char *keep(Pool *pool, const char *text, size_t length)
{
    metadata_pool_charge(pool, length + 1);
    return g_string_chunk_insert_len(pool->texts, text, (gssize)length);
}

/* Reads what UTF-8 text cannot hold. Compilers write a lone surrogate like any other character. */
static gunichar read_irregular(Span *bytes)
{
    uint8_t first = span_read(bytes, 1);
    if (first == 0)
        return TEXT_SUBSTITUTE_NUL;
    Span rest = *bytes;
    uint8_t second = span_read(&rest, 1);
    uint8_t third = span_read(&rest, 1);
    if (first != 0xED || (second & 0xE0) != 0xA0 || (third & 0xC0) != 0x80)
        return 0xFFFD;
    *bytes = rest;
    return TEXT_SUBSTITUTE_SURROGATES + ((second & 0x1F) << 6 | (third & 0x3F));
}

char *metadata_pool_text(Pool *pool, Span bytes)
{
    if (bytes.broken)
        return NULL;
    if (g_utf8_validate_len((const char *)bytes.at, bytes.left, NULL))
        return keep(pool, (const char *)bytes.at, bytes.left);
    g_autoptr(GString) text = g_string_new(NULL);
    while (bytes.left > 0) {
        const char *start = (const char *)bytes.at;
        const char *end;
        bool is_valid = g_utf8_validate_len(start, bytes.left, &end);
        g_string_append_len(text, start, end - start);
        span_take(&bytes, end - start);
        if (!is_valid)
            g_string_append_unichar(text, read_irregular(&bytes));
    }
    return keep(pool, text->str, text->len);
}

char *metadata_pool_join(Pool *pool, const char *first, const char *between, const char *last)
{
    if (first == NULL || last == NULL || pool->allowance == 0)
        return NULL;
    g_autofree char *joined = g_strconcat(first, between, last, NULL);
    return keep(pool, joined, strlen(joined));
}
