/* A method's body (II.25.4), with each token replaced by what it stands for. */
#include "formats/metadata/digest.h"
#include "formats/metadata/instructions.h"

#include <string.h>

enum {
    FORMAT_MASK = 3,
    FORMAT_FAT = 3,
    HAS_SECTIONS = 0x08,
    INITIALISES_LOCALS = 0x10,
    FAT_HEADER_SIZE = 12,
    FAT_LOCALS_AT = 8,
    SECTION_IS_FAT = 0x40,
    SECTION_HAS_MORE = 0x80,
    SECTION_HEADER_SIZE = 4,
    CLAUSE_CATCHES_TYPE = 0,
};

Span digest_literal_at(const Image *image, uint32_t offset)
{
    Span heap = span_from(image->streams.user_strings, offset);
    /* One more byte follows its characters. */
    return span_take(&heap, span_read_packed(&heap) & ~1U);
}

/* A caller's path is a literal, and differs from one checkout to the next. */
static void add_literal(Digest *digest, uint32_t offset)
{
    Span text = digest_literal_at(digest->image, offset), rest = text;
    glong units = 0;
    g_autofree gunichar2 *root = span_peek(text) == '/'
                                     ? g_utf8_to_utf16(digest->image->root, -1, NULL, &units, NULL)
                                     : NULL;
    Span start = span_take(&rest, units * sizeof *root);
    bool is_in_tree = units > 1 && !start.broken && memcmp(start.at, root, start.left) == 0 &&
                      (rest.left == 0 || span_peek(rest) == '/');
    digest_number(digest, is_in_tree);
    digest_bytes(digest, is_in_tree ? rest : text);
}

static bool calls_registration(Image *image, Instruction instruction)
{
    Token called = instruction.token;
    return instruction.opcode == OPCODE_CALL && called.table == TABLE_METHOD &&
           called.row <= tables_rows(&image->tables, TABLE_METHOD) &&
           image_is_registration(image, image->method_owners[called.row]);
}

/* A lambda is in no shape. Code that is handed one may read its parameters and attributes, and
 * never call it. */
static void add_lambda(Digest *digest, Token method)
{
    Image *image = digest->image;
    if (method.table == TABLE_METHOD_SPEC)
        method = tables_token(&image->tables, METHOD_SPEC_METHOD, method.row);
    const char *name = method.table == TABLE_METHOD ? image_text(image, METHOD_NAME, method.row)
                       : method.table == TABLE_MEMBER_REF
                           ? image_text(image, MEMBER_REF_NAME, method.row)
                           : "";
    if (name[0] == '<' && method.table == TABLE_METHOD)
        digest_row(digest, method);
    if (name[0] != '<' || method.table == TABLE_METHOD)
        return;
    /* It is a member of a generic closure. */
    RowList methods =
        tables_list(&image->tables, TYPE_DEF_METHODS,
                    names_find(&image->names, TABLE_TYPE_DEF, image_owner_name(image, method)));
    for (uint32_t row; (row = tables_next(&image->tables, &methods)) != 0;)
        if (tables_text_is(&image->tables, METHOD_NAME, row, name))
            digest_row(digest, (Token){TABLE_METHOD, row});
}

static void add_instructions(Digest *digest, Span code, bool is_initializer)
{
    while (code.left > 0 && !digest->is_damaged) {
        Span bytes = code;
        Instruction instruction = instruction_read(&code);
        if (is_initializer && calls_registration(digest->image, instruction))
            continue;
        digest_bytes(digest, span_take(&bytes, code.broken ? UINT64_MAX
                                                           : bytes.left - code.left -
                                                                 (instruction.has_token ? 4 : 0)));
        if (instruction.opcode == OPCODE_LDSTR)
            add_literal(digest, instruction.token.row);
        else if (instruction.has_token)
            digest_reference(digest, instruction.token);
        if (instruction.has_token)
            add_lambda(digest, instruction.token);
    }
    digest->is_damaged |= code.broken;
}

static void add_clauses(Digest *digest, Span sections)
{
    for (unsigned kind = SECTION_HAS_MORE; (kind & SECTION_HAS_MORE) != 0 && !digest->is_damaged;) {
        Span header = sections;
        kind = span_read(&header, 1);
        bool is_fat = (kind & SECTION_IS_FAT) != 0;
        Span clauses = span_from(span_take(&sections, span_read(&header, is_fat ? 3 : 1)),
                                 SECTION_HEADER_SIZE);
        digest->is_damaged |= clauses.broken;
        while (clauses.left > 0 && !digest->is_damaged) {
            /* Its kind and its two ranges, and then a type or the offset of a filter. */
            Span start = span_take(&clauses, is_fat ? 20 : 8);
            uint32_t last = span_read(&clauses, 4);
            digest_bytes(digest, start);
            if (span_peek(start) == CLAUSE_CATCHES_TYPE)
                digest_reference(digest, token_unpack(last));
            else
                digest_number(digest, last);
        }
    }
}

void digest_body(Digest *digest, uint32_t method)
{
    Image *image = digest->image;
    uint64_t address = tables_cell(&image->tables, METHOD_ADDRESS, method);
    if (address == 0)
        return;
    Span header = pe_bytes_at(&image->streams, address),
         code = instructions_of(&image->streams, &image->tables, method);
    unsigned flags = (span_peek(header) & FORMAT_MASK) == FORMAT_FAT ? span_peek(header) : 0;
    Span locals = span_from(header, FAT_LOCALS_AT);
    digest_reference(digest, token_unpack(flags != 0 ? span_read(&locals, 4) : 0));
    digest_number(digest, flags & INITIALISES_LOCALS);
    add_instructions(digest, code, image->method_owners[method] == MODULE_TYPE);
    if ((flags & HAS_SECTIONS) != 0)
        add_clauses(digest,
                    pe_bytes_at(&image->streams,
                                (address + FAT_HEADER_SIZE + code.left + 3) & ~UINT64_C(3)));
}
