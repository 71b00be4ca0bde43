#include "formats/metadata/code.h"

#include "base/collections.h"
#include "formats/metadata/code_state.h"
#include "formats/metadata/digest.h"

enum {
    CLI_FLAGS_AT = 16,
    CLI_NATIVE_HEADER_AT = 64,
};

G_STATIC_ASSERT(G_N_ELEMENTS(((Code *)NULL)->parts) == PART_KINDS);
G_STATIC_ASSERT(G_N_ELEMENTS(((Code *)NULL)->summaries) == SUMMARY_KINDS);

static Token token_of(PartKind kind, uint32_t row)
{
    return (Token){kind == PART_METHOD ? TABLE_METHOD : TABLE_TYPE_DEF, row};
}

uint32_t code_count(const Code *code, PartKind kind)
{
    return tables_rows(&code->image.tables, token_of(kind, 0).table);
}

Code *code_read(GBytes *bytes, const char *root)
{
    Code *code = g_new0(Code, 1);
    if (!image_open(&code->image, bytes, root)) {
        code_free(code);
        return NULL;
    }
    for (PartKind kind = 0; kind < PART_KINDS; kind++)
        code->parts[kind] = g_new0(Part, code_count(code, kind) + 1);
    return code;
}

void code_free(Code *code)
{
    if (code == NULL)
        return;
    for (PartKind kind = 0; kind < PART_KINDS; kind++) {
        for (uint32_t row = 0; code->parts[kind] != NULL && row <= code_count(code, kind); row++)
            g_clear_pointer(&code->parts[kind][row].mentions, g_array_unref);
        g_free(code->parts[kind]);
        g_clear_pointer(&code->rows[kind], g_hash_table_unref);
    }
    image_clear(&code->image);
    g_free(code);
}

bool code_is_precompiled(const Code *code)
{
    Span native = span_from(code->image.streams.cli_header, CLI_NATIVE_HEADER_AT);
    return span_read(&native, 4) != 0;
}

uint64_t code_key(Code *code, PartKind kind, uint32_t row)
{
    Part *part = &code->parts[kind][row];
    if (part->key == 0) {
        Digest digest = digest_begin(&code->image, NULL);
        digest_reference(&digest, token_of(kind, row));
        part->key = digest.is_damaged ? UINT64_MAX : digest.value;
    }
    return part->key;
}

static GHashTable *rows_by_key(Code *code, PartKind kind)
{
    if (code->rows[kind] != NULL)
        return code->rows[kind];
    code->rows[kind] = g_hash_table_new(NULL, NULL);
    for (uint32_t row = 1; row <= code_count(code, kind); row++)
        g_hash_table_insert(code->rows[kind], GSIZE_TO_POINTER(code_key(code, kind, row)),
                            GUINT_TO_POINTER(row));
    return code->rows[kind];
}

bool code_has_distinct_keys(Code *code)
{
    return g_hash_table_size(rows_by_key(code, PART_METHOD)) == code_count(code, PART_METHOD) &&
           g_hash_table_size(rows_by_key(code, PART_TYPE)) == code_count(code, PART_TYPE);
}

uint32_t code_find(Code *code, PartKind kind, uint64_t key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(rows_by_key(code, kind), GSIZE_TO_POINTER(key)));
}

uint32_t code_find_type(Code *code, const char *name)
{
    return names_find(&code->image.names, TABLE_TYPE_DEF, name);
}

uint32_t code_owner(const Code *code, uint32_t method)
{
    return code->image.method_owners[method];
}

char *code_name(Code *code, PartKind kind, uint32_t row)
{
    Image *image = &code->image;
    if (kind == PART_TYPE)
        return g_strdup(image_type_name(image, token_of(kind, row)));
    const char *type = image_owner_name(image, token_of(kind, row)),
               *method = image_text(image, METHOD_NAME, row);
    const char *inner = strstr(type, "+<");
    /* "Type+<>c.<Run>b__1_0" and "Type+<Run>d__1.MoveNext" */
    const char *written_in = method[0] == '<' ? method
                             : inner != NULL  ? strrchr(type, '+') + 1
                                              : "";
    written_in += strspn(written_in, "<");
    int length = (int)strcspn(written_in, ">");
    g_autofree char *name =
        length > 0 ? g_strdup_printf("%.*s.%.*s",
                                     (int)(inner != NULL ? inner - type : (ptrdiff_t)strlen(type)),
                                     type, length, written_in)
                   : g_strconcat(type, ".", method, NULL);
    return g_utf8_make_valid(name, -1);
}

static void add_methods(Digest *digest, uint32_t type, const char *name)
{
    const Tables *tables = &digest->image->tables;
    RowList methods = tables_list(tables, TYPE_DEF_METHODS, type);
    for (uint32_t method; (method = tables_next(tables, &methods)) != 0;)
        if (name == NULL || tables_text_is(tables, METHOD_NAME, method, name))
            digest_body(digest, method);
}

static void add_shape(Digest *digest, uint32_t type)
{
    Image *image = digest->image;
    Token token = token_of(PART_TYPE, type);
    /* It holds the data of every array, which counts for the methods that use it. */
    if (g_str_equal(image_type_name(image, token), "<PrivateImplementationDetails>"))
        return;
    digest_row(digest, token);
    if (image->names.outer_types[type] != 0)
        digest_reference(digest, token_of(PART_TYPE, image->names.outer_types[type]));
    /* The runtime's stubs for native calls make a SafeHandle, and tell nobody what they inline. */
    if (strstr(image_type_name(image, tables_token(&image->tables, TYPE_DEF_BASE, type)),
               "Handle") != NULL)
        add_methods(digest, type, ".ctor");
}

static void add_table(Digest *digest, TableId table)
{
    for (uint32_t row = 1; row <= tables_rows(&digest->image->tables, table); row++)
        digest_row(digest, (Token){table, row});
}

static void add_outline(Digest *digest)
{
    static const TableId tables[] = {TABLE_MODULE, TABLE_ASSEMBLY, TABLE_FILE, TABLE_EXPORTED_TYPE,
                                     TABLE_RESOURCE};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        add_table(digest, tables[i]);
    digest_row(digest, token_of(PART_TYPE, MODULE_TYPE));
    add_methods(digest, MODULE_TYPE, NULL);
    Image *image = digest->image;
    Span header = span_from(image->streams.cli_header, CLI_FLAGS_AT);
    digest_number(digest, span_read(&header, 4));
    uint32_t entry_point = token_unpack(span_read(&header, 4)).row;
    if (entry_point <= tables_rows(&image->tables, TABLE_METHOD) &&
        !image_is_registration(image, image->method_owners[entry_point]))
        digest_reference(digest, token_of(PART_METHOD, entry_point));
}

static uint64_t digest_part(Code *code, PartKind kind, uint32_t row, GArray *mentions)
{
    Digest digest = digest_begin(&code->image, mentions);
    if (row == 0) {
        add_outline(&digest);
    } else if (kind == PART_TYPE) {
        add_shape(&digest, row);
    } else {
        digest_row(&digest, token_of(kind, row));
        digest_body(&digest, row);
    }
    return digest_end(&digest);
}

uint64_t code_digest(Code *code, PartKind kind, uint32_t row)
{
    Part *part = &code->parts[kind][row];
    if (part->digest == 0)
        part->digest = digest_part(code, kind, row, NULL);
    return part->digest;
}

const GArray *code_mentions(Code *code, PartKind kind, uint32_t row)
{
    Part *part = &code->parts[kind][row];
    if (part->mentions == NULL) {
        part->mentions = g_array_new(false, false, sizeof(uint32_t));
        part->digest = digest_part(code, kind, row, part->mentions);
    }
    return part->mentions;
}

/* Reflection gives types in the order of their rows, so that counts too. */
static uint64_t summarise(Code *code, SummaryKind kind)
{
    Digest sum = digest_begin(&code->image, NULL);
    digest_number(&sum, kind);
    if (kind == SUMMARY_VERSIONS || kind == SUMMARY_WHOLE)
        digest_versions(&sum);
    if (kind == SUMMARY_VERSIONS)
        return digest_end(&sum);
    if (kind == SUMMARY_NAMES || kind == SUMMARY_WHOLE)
        add_table(&sum, TABLE_ASSEMBLY_REF);
    unsigned left_out =
        kind == SUMMARY_WHOLE
            ? TYPE_IS_REGISTRATION
            : TYPE_IS_GENERATED | (kind == SUMMARY_SHARED_TYPES ? TYPE_IS_TEST_CLASS : 0);
    for (uint32_t type = 1; type <= code_count(code, PART_TYPE); type++) {
        if ((code_type_traits(code, type) & left_out) != 0)
            continue;
        digest_number(&sum, code_key(code, PART_TYPE, type));
        /* A type that becomes public appears among the exported ones. */
        digest_number(&sum, kind == SUMMARY_NAMES
                                ? tables_cell(&code->image.tables, TYPE_DEF_FLAGS, type)
                                : code_digest(code, PART_TYPE, type));
    }
    for (uint32_t method = 1; kind == SUMMARY_WHOLE && method <= code_count(code, PART_METHOD);
         method++)
        if ((code_type_traits(code, code_owner(code, method)) & left_out) == 0)
            digest_number(&sum, code_digest(code, PART_METHOD, method));
    if (kind == SUMMARY_WHOLE)
        digest_number(&sum, code_summary(code, SUMMARY_OUTLINE));
    return digest_end(&sum);
}

uint64_t code_summary(Code *code, SummaryKind kind)
{
    if (code->summaries[kind] == 0)
        code->summaries[kind] =
            kind == SUMMARY_OUTLINE ? code_digest(code, PART_TYPE, 0) : summarise(code, kind);
    return code->summaries[kind];
}
