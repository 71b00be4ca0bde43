#include "formats/metadata/metadata.h"

#include "base/text.h"

#include <string.h>

/* The numbers of ECMA-335 are written out here, so that the reader's own are put to the test. */
enum {
    TYPE_REF = 0x01,
    TYPE_DEF = 0x02,
    FIELD = 0x04,
    METHOD_PTR = 0x05,
    METHOD = 0x06,
    PARAM = 0x08,
    INTERFACE_IMPL = 0x09,
    MEMBER_REF = 0x0A,
    ATTRIBUTE = 0x0C,
    PROPERTY_MAP = 0x15,
    PROPERTY = 0x17,
    TYPE_SPEC = 0x1B,
    ASSEMBLY = 0x20,
    ASSEMBLY_REF = 0x23,
    NESTED_CLASS = 0x29,
    TABLES = 64,
};

enum {
    PE_AT = 0x40,
    SECTION_AT = 0x200,
    SECTION_ADDRESS = 0x2000,
    CLI_HEADER_SIZE = 72,
};

#define ON_METHOD(row) ((row) << 5 | 0)
#define ON_FIELD(row) ((row) << 5 | 1)
#define ON_TYPE(row) ((row) << 5 | 3)
#define ON_PARAM(row) ((row) << 5 | 4)
#define ON_PROPERTY(row) ((row) << 5 | 9)
#define ON_ASSEMBLY (1 << 5 | 14)
#define BY_METHOD(row) ((row) << 3 | 2)
#define BY_MEMBER_REF(row) ((row) << 3 | 3)
#define BYTES(literal) literal, sizeof(literal) - 1

typedef struct {
    bool is_64_bit;
    bool has_wide_heaps;
    bool is_edited;   /* a "#-" stream, with method pointers and extra data */
    unsigned methods; /* pads the method table to this many rows */
} Shape;

typedef struct {
    Shape shape;
    GString *strings, *blobs, *tables[TABLES];
    unsigned rows[TABLES];
} Builder;

static void put(GString *out, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++, value >>= 8)
        g_string_append_c(out, (char)value);
}

static void pad_to(GString *out, size_t offset)
{
    put(out, 0, offset - out->len);
}

static void put_packed(GString *out, uint32_t value)
{
    if (value < 0x80)
        put(out, value, 1);
    else if (value < 0x4000)
        put(out, GUINT16_SWAP_LE_BE(value | 0x8000), 2);
    else
        put(out, GUINT32_SWAP_LE_BE(value | 0xC0000000), 4);
}

static unsigned string(Builder *builder, const char *text)
{
    size_t offset = builder->strings->len;
    g_string_append_len(builder->strings, text, (gssize)strlen(text) + 1);
    return offset;
}

static unsigned blob(Builder *builder, const char *bytes, size_t length)
{
    size_t offset = builder->blobs->len;
    put_packed(builder->blobs, length);
    g_string_append_len(builder->blobs, bytes, (gssize)length);
    return offset;
}

/* Columns: '2' and '4' are widths, 'h' is a heap offset and 'm' a method. 'c' and 'a' are coded
 * indexes that may be methods, with 3 and 5 bits of tag. */
static bool is_wide(Shape shape, char column)
{
    return column == '4' || (column == 'h' && shape.has_wide_heaps) ||
           (column == 'm' && shape.methods >= 1 << 16) ||
           (column == 'c' && shape.methods >= 1 << 13) ||
           (column == 'a' && shape.methods >= 1 << 11);
}

static unsigned add(Builder *builder, int table, const char *columns, ...)
{
    va_list cells;
    va_start(cells, columns);
    for (; *columns != '\0'; columns++)
        put(builder->tables[table], va_arg(cells, unsigned),
            is_wide(builder->shape, *columns) ? 4 : 2);
    va_end(cells);
    return ++builder->rows[table];
}

static unsigned add_reference(Builder *builder, unsigned scope, const char *space, const char *name)
{
    return add(builder, TYPE_REF, "2hh", scope, string(builder, name), string(builder, space));
}

static unsigned add_type(Builder *builder, const char *space, const char *name, unsigned base,
                         unsigned fields, unsigned methods)
{
    return add(builder, TYPE_DEF, "4hh22m", 0, string(builder, name), string(builder, space), base,
               fields, methods);
}

static void add_method(Builder *builder, const char *name, unsigned signature, unsigned parameters)
{
    add(builder, METHOD, "422hh2", 0, 0, 0, string(builder, name), signature, parameters);
}

static unsigned add_constructor(Builder *builder, unsigned parent, unsigned signature)
{
    return BY_MEMBER_REF(
        add(builder, MEMBER_REF, "chh", parent, string(builder, ".ctor"), signature));
}

static void add_attribute(Builder *builder, unsigned parent, unsigned constructor, unsigned value)
{
    add(builder, ATTRIBUTE, "ach", parent, constructor, value);
}

/* An assembly that refers to a few types of "lib", and defines the byte-sized enum Shop.Size. */
static Builder *builder_new(Shape shape)
{
    Builder *builder = g_new0(Builder, 1);
    builder->shape = shape;
    builder->strings = g_string_new_len("", 1);
    builder->blobs = g_string_new_len("", 1);
    for (size_t i = 0; i < TABLES; i++)
        builder->tables[i] = g_string_new(NULL);
    add(builder, ASSEMBLY, "422224hhh", 0, 1, 0, 0, 0, 0, 0, string(builder, "Shop"), 0);
    add(builder, ASSEMBLY_REF, "22224hhhh", 1, 0, 0, 0, 0, 0, string(builder, "lib"), 0, 0);
    unsigned lib = 1 << 2 | 2;
    add_reference(builder, lib, "Lib", "Mark");                  /* 0x05 in a signature */
    add_reference(builder, lib, "System", "Type");               /* 0x09 */
    add_reference(builder, lib, "Lib", "Generic`1");             /* 0x0D */
    add_reference(builder, 1 << 2 | 3, "", "Scope");             /* 0x11: inside Lib.Mark */
    add_reference(builder, lib, "System.Diagnostics", "Hidden"); /* 0x15 */
    add_type(builder, "Shop", "Size", 0, 1, 1);                  /* 0x04 */
    add(builder, FIELD, "2hh", 0x10, string(builder, "Large"),
        blob(builder, BYTES("\x06\x11\x04")));
    add(builder, FIELD, "2hh", 0, string(builder, "value__"), blob(builder, BYTES("\x06\x05")));
    return builder;
}

static GString *tables_stream(const Builder *builder)
{
    GString *out = g_string_new(NULL);
    uint64_t present = 0;
    for (size_t i = 0; i < TABLES; i++)
        present |= (uint64_t)(builder->rows[i] > 0) << i;
    put(out, 0, 6);
    put(out, (builder->shape.has_wide_heaps ? 0x07 : 0) | (builder->shape.is_edited ? 0x40 : 0), 2);
    put(out, present, 8);
    put(out, 0, 8);
    for (size_t i = 0; i < TABLES; i++)
        put(out, builder->rows[i], builder->rows[i] > 0 ? 4 : 0);
    put(out, 0, builder->shape.is_edited ? 4 : 0);
    for (size_t i = 0; i < TABLES; i++)
        g_string_append_len(out, builder->tables[i]->str, (gssize)builder->tables[i]->len);
    return out;
}

static GString *metadata_root(const Builder *builder)
{
    g_autoptr(GString) tables = tables_stream(builder);
    const GString *streams[] = {builder->strings, builder->blobs, tables};
    const char *names[] = {"#Strings", "#Blob", builder->shape.is_edited ? "#-" : "#~"};
    GString *out = g_string_new_len(BYTES("BSJB\1\0\1\0\0\0\0\0\4\0\0\0v4\0\0\0\0\3\0"));
    size_t offset = 72;
    for (size_t i = 0; i < 3; offset += streams[i++]->len) {
        put(out, offset, 4);
        put(out, streams[i]->len, 4);
        g_string_append(out, names[i]);
        put(out, 0, 4 - out->len % 4);
    }
    for (size_t i = 0; i < 3; i++)
        g_string_append_len(out, streams[i]->str, (gssize)streams[i]->len);
    return out;
}

static GString *pe_headers(bool is_64_bit, size_t section_size)
{
    size_t optional_at = PE_AT + 24;
    size_t directories_at = optional_at + (is_64_bit ? 112 : 96);
    GString *out = g_string_new("MZ");
    pad_to(out, 0x3C);
    put(out, PE_AT, 4);
    g_string_append_len(out, BYTES("PE\0\0\x1D\xFD\1\0")); /* ReadyToRun on Linux; one section */
    pad_to(out, optional_at - 4);
    put(out, directories_at + 16 * 8 - optional_at, 4);
    put(out, is_64_bit ? 0x20B : 0x10B, 2);
    pad_to(out, directories_at - 4);
    put(out, 16, 4);
    pad_to(out, directories_at + 14 * 8);
    put(out, SECTION_ADDRESS, 4);
    put(out, CLI_HEADER_SIZE, 4);
    pad_to(out, directories_at + 16 * 8 + 12);
    put(out, SECTION_ADDRESS, 4);
    put(out, section_size, 4);
    put(out, SECTION_AT, 4);
    pad_to(out, SECTION_AT);
    return out;
}

/* Frees the builder. */
static GString *build(Builder *builder)
{
    g_autoptr(GString) root = metadata_root(builder);
    GString *out = pe_headers(builder->shape.is_64_bit, CLI_HEADER_SIZE + root->len);
    put(out, CLI_HEADER_SIZE, 8);
    put(out, SECTION_ADDRESS + CLI_HEADER_SIZE, 4);
    put(out, root->len, 4);
    pad_to(out, SECTION_AT + CLI_HEADER_SIZE);
    g_string_append_len(out, root->str, (gssize)root->len);
    for (size_t i = 0; i < TABLES; i++)
        g_string_free(builder->tables[i], true);
    g_string_free(builder->strings, true);
    g_string_free(builder->blobs, true);
    g_free(builder);
    return out;
}

/* Copies, so that a sanitizer sees a read past the end. */
static Metadata *read_bytes(const char *bytes, size_t length, GError **error)
{
    g_autoptr(GBytes) image = g_bytes_new(bytes, length);
    return metadata_read(image, error);
}

static Metadata *build_and_read(Builder *builder)
{
    g_autoptr(GString) image = build(builder);
    g_autoptr(GError) error = NULL;
    Metadata *metadata = read_bytes(image->str, image->len, &error);
    g_assert_no_error(error);
    return metadata;
}

static void describe_values(GString *out, const GPtrArray *values)
{
    for (size_t i = 0; i < values->len; i++) {
        const MetaValue *value = values->pdata[i];
        g_string_append(out, i > 0 ? " " : "");
        if (value->name != NULL)
            g_string_append_printf(out, "%s=", value->name);
        if (value->kind == META_INTEGER)
            g_string_append_printf(out, "%" G_GINT64_FORMAT, value->integer);
        else if (value->kind == META_STRING || value->kind == META_TYPE)
            g_string_append_printf(out, value->kind == META_TYPE ? "<%s>" : "'%s'", value->text);
        else if (value->kind != META_ARRAY)
            g_string_append(out, value->kind == META_NULL ? "null" : "other");
        g_string_append(out, value->kind == META_ARRAY ? "{" : "");
        describe_values(out, value->items);
        g_string_append(out, value->kind == META_ARRAY ? "}" : "");
    }
}

static void describe_name(GString *out, const char *before, const char *name)
{
    if (name != NULL)
        g_string_append_printf(out, "%s%s", before, name);
}

static void describe_attributes(GString *out, const GPtrArray *attributes)
{
    for (size_t i = 0; i < attributes->len; i++) {
        const MetaAttribute *attribute = attributes->pdata[i];
        describe_name(out, " [", attribute->type);
        describe_name(out, "@", attribute->assembly);
        for (size_t j = 0; j < attribute->type_arguments->len; j++)
            describe_name(out, " of ", attribute->type_arguments->pdata[j]);
        g_string_append_c(out, '(');
        describe_values(out, attribute->arguments);
        g_string_append(out, ")]");
    }
}

static char *describe(Metadata *metadata)
{
    GString *out = g_string_new("assembly");
    describe_attributes(out, metadata_attributes(metadata));
    const GPtrArray *types = metadata_types(metadata);
    for (size_t i = 0; i < types->len; i++) {
        const MetaType *type = types->pdata[i];
        describe_name(out, "\n", type->name);
        describe_name(out, " : ", type->base);
        describe_name(out, "@", type->base_assembly);
        for (size_t j = 0; j < type->interfaces->len; j++)
            describe_name(out, ", ", type->interfaces->pdata[j]);
        describe_attributes(out, type->attributes);
        for (size_t j = 0; j < type->members->len; j++) {
            const MetaMember *member = type->members->pdata[j];
            describe_name(out, member->is_method ? "\n  method " : "\n  data ", member->name);
            describe_attributes(out, member->attributes);
        }
    }
    return g_string_free(out, false);
}

static void add_sample_types(Builder *builder)
{
    unsigned generic =
        add(builder, TYPE_SPEC, "h", blob(builder, BYTES("\x15\x12\x0D\x01\x11\x04")));
    add_type(builder, "Shop", "Own", 0x05, 3, 1);
    add_type(builder, "Shop", "Tests`1", generic << 2 | 2, 3, 2);
    add_type(builder, "", "Inner", 3 << 2, 4, 4);
    add(builder, NESTED_CLASS, "22", 4, 3);
    add(builder, INTERFACE_IMPL, "22", 3, generic << 2 | 2);
    add(builder, INTERFACE_IMPL, "22", 3, 0x11);
    add(builder, FIELD, "2hh", 0, string(builder, "cart"), 0);
    add(builder, PROPERTY_MAP, "22", 3, 1);
    add(builder, PROPERTY, "2hh", 0, string(builder, "Price"), 0);
    add(builder, PARAM, "22h", 0, 1, string(builder, "amount"));

    /* With pointers, Pays and Last trade rows and keep their owners. */
    bool is_edited = builder->shape.is_edited;
    add_method(builder, ".ctor", blob(builder, BYTES("\x20\x01\x01\x0E")), 1);
    add_method(builder, is_edited ? "Last" : "Pays", 0, 1);
    add_method(builder, "Plain", 0, is_edited ? 1 : 2);
    add_method(builder, is_edited ? "Pays" : "Last", 0, is_edited ? 1 : 2);
    while (builder->rows[METHOD] < builder->shape.methods)
        add(builder, METHOD, "422hh2", 0, 0, 0, 0, 0, 2);
    for (unsigned row = 1; is_edited && row <= builder->rows[METHOD]; row++)
        add(builder, METHOD_PTR, "m", row == 2 || row == 4 ? 6 - row : row);
}

static Builder *sample(Shape shape)
{
    Builder *builder = builder_new(shape);
    add_sample_types(builder);
    unsigned plain = blob(builder, BYTES("\x20\x00\x01"));
    unsigned mark = add_constructor(builder, 1 << 3 | 1, plain);
    unsigned hidden = add_constructor(builder, 5 << 3 | 1, plain);
    unsigned generic =
        add_constructor(builder, 1 << 3 | 4, blob(builder, BYTES("\x20\x01\x01\x13\x00")));
    unsigned none = blob(builder, BYTES("\1\0\0\0"));
    unsigned named = blob(builder, BYTES("\1\0\3key\1\0\x54\x1D\x51\3Any\1\0\0\0\x50\3A+B"));
    add_attribute(builder, ON_ASSEMBLY, BY_METHOD(1), named);
    add_attribute(builder, ON_ASSEMBLY, hidden, none);
    add_attribute(builder, ON_PARAM(1), BY_METHOD(1), blob(builder, BYTES("\1\0\1p\0\0")));
    add_attribute(builder, ON_PROPERTY(1), mark, none);
    add_attribute(builder, ON_METHOD(2), mark, none);
    add_attribute(builder, ON_METHOD(3), hidden, none);
    add_attribute(builder, ON_FIELD(3), mark, 0);
    add_attribute(builder, ON_TYPE(3), generic, blob(builder, BYTES("\1\0\xC8\0\0")));
    add_attribute(builder, ON_METHOD(4), mark, none);
    return builder;
}

static void test_shapes(void)
{
    static const unsigned method_counts[] = {0, 2047, 2048, 8191, 8192, 65535, 65536};
    for (size_t i = 0; i < G_N_ELEMENTS(method_counts) * 8; i++) {
        Shape shape = {(i & 1) != 0, (i & 2) != 0, (i & 4) != 0, method_counts[i / 8]};
        g_autoptr(Metadata) metadata = build_and_read(sample(shape));
        g_autofree char *found = describe(metadata);
        g_assert_cmpstr(found, ==,
                        "assembly [Shop.Own('key' Any={<A+B>})]\n"
                        "Shop.Size\n"
                        "Shop.Own : Lib.Mark@lib\n"
                        "Shop.Tests`1 : Lib.Generic`1@lib, Lib.Generic`1, Lib.Mark+Scope"
                        " [Lib.Generic`1@lib of Shop.Size(200)]\n"
                        "  data cart [Lib.Mark@lib()]\n"
                        "  method Pays [Lib.Mark@lib()] [Shop.Own('p')]\n"
                        "  data Price [Lib.Mark@lib()]\n"
                        "Shop.Tests`1+Inner : Shop.Tests`1\n"
                        "  method Last [Lib.Mark@lib()]");
    }
}

static void test_lookups(void)
{
    g_autoptr(Metadata) metadata = build_and_read(sample((Shape){0}));
    g_assert_cmpstr(metadata_find_type(metadata, "Shop.Tests`1+Inner")->base, ==, "Shop.Tests`1");
    g_assert_null(metadata_find_type(metadata, "Inner"));
    g_assert_null(metadata_find_type(metadata, "Lib.Mark"));
    g_assert_true(metadata_references_type(metadata, "Lib.Mark+Scope"));
    g_assert_false(metadata_references_type(metadata, "Shop.Own"));

    const MetaAttribute *attribute = metadata_attributes(metadata)->pdata[0];
    g_assert_cmpstr(meta_argument(attribute, 0)->text, ==, "key");
    g_assert_null(meta_argument(attribute, 1));
    g_assert_null(meta_argument(attribute, 2));
    g_assert_cmpint(meta_named_argument(attribute, "Any")->kind, ==, META_ARRAY);
    g_assert_null(meta_named_argument(attribute, "key"));
}

static void check_arguments(const char *signature, size_t signature_length, const char *value,
                            size_t value_length, const char *expected)
{
    Builder *builder = builder_new((Shape){.has_wide_heaps = true});
    unsigned constructor =
        add_constructor(builder, 1 << 3 | 1, blob(builder, signature, signature_length));
    add_attribute(builder, ON_ASSEMBLY, constructor, blob(builder, value, value_length));
    g_autoptr(Metadata) metadata = build_and_read(builder);
    g_assert_cmpuint(metadata_attributes(metadata)->len, ==, 1);
    const MetaAttribute *attribute = metadata_attributes(metadata)->pdata[0];
    g_autoptr(GString) found = g_string_new(NULL);
    describe_values(found, attribute->arguments);
    g_assert_true(g_utf8_validate(found->str, -1, NULL));
    g_autofree char *printable = text_printable(found->str, TEXT_LINE);
    g_assert_cmpstr(printable, ==, expected);
}

#define CHECK(count, parameters, value, expected)                                                  \
    check_arguments(BYTES("\x20" count "\x01" parameters), BYTES("\1\0" value), expected)

static void test_arguments(void)
{
    CHECK("\4", "\x02\x03\x04\x05", "\1\xFF\xFF\xFF\xFF\0\0", "1 65535 -1 255");
    CHECK("\3", "\x06\x08\x09", "\xFE\xFF\xFD\xFF\xFF\xFF\0\0\0\x80\0\0", "-2 -3 2147483648");
    CHECK("\1", "\x0A", "\0\0\0\0\0\0\0\x80\0\0", "-9223372036854775808");
    CHECK("\3", "\x0C\x0D\x05", "ffffdddddddd\7\0\0", "other other 7");
    CHECK("\3", "\x0E\x0E\x12\x09", "\xFF\0\xFF\0\0", "null '' null");
    CHECK("\1", "\x0E", "\x08\0\xED\xB0\x81\xC3\xA9\xFFz\0\0", "'\\u0000\\uDC01\u00E9\uFFFDz'");
    CHECK("\2", "\x1D\x0E\x1D\x08", "\2\0\0\0\1x\xFF\xFF\xFF\xFF\xFF\0\0", "{'x' null} null");
    CHECK("\1", "\x1D\x1C", "\2\0\0\0\x1D\x05\1\0\0\0\7\x0E\1x\0\0", "{{7} 'x'}");
    CHECK("\1", "\x20\x05\x05", "\7\0\0", "7"); /* a modifier */
}

static void test_enums(void)
{
    CHECK("\2", "\x11\x04\x11\x11", "\xC8\xFF\xFF\xFF\xFF\0\0", "200 -1");
    CHECK("\1", "\x1C", "\x55\x09Shop.Size\7\0\0", "7");
    CHECK("\0", "", "\2\0\x54\x55\x0AL.Way, lib\3Way\2\0\0\0\x53\x02\2On\1", "Way=2 On=1");
    /* The other assembly's enum is a byte after all. */
    CHECK("\2", "\x0E\x11\x11", "\1x\7\0\0", "'x'");
}

static void test_type_arguments(void)
{
    CHECK("\1", "\x12\x09", "\x15N.O+I, lib, Version=1\0\0", "<N.O+I>");
    CHECK("\1", "\x12\x09", "\x1DL`1[[M`1[[X, a]], b]][,], lib\0\0", "<L`1[,]>");
    CHECK("\1", "\x12\x09", "\x0CM+x\\, y, lib\0\0", "<M+x, y>");
    CHECK("\1", "\x12\x09", "\6L`1[[\\\0\0", "<L`1>");
}

static void test_damaged_arguments(void)
{
    CHECK("\2", "\x05\x0E", "\7\x7Fshort", "7");
    CHECK("\2", "\x05\x1D\x05", "\7\xFF\xFF\xFF\x7F\0\0", "7");
    CHECK("\2", "\x05\x12\x05", "\7\0\0\0\0", "7");
    CHECK("\xDF\xFF\xFF\xFF", "\x05", "\7\0\0", "7");
    CHECK("\0", "", "\xFF\xFF\x54\x05\1X\7", "X=7");

    g_autoptr(GString) deep = g_string_new_len(BYTES("\1\0\7"));
    for (size_t i = 0; i < 100000; i++)
        g_string_append_len(deep, BYTES("\x1D\x51\1\0\0\0"));
    check_arguments(BYTES("\x20\2\x01\x05\x1C"), deep->str, deep->len, "7");
    g_autofree char *arrays = g_strnfill(500000, '\x1D');
    check_arguments(arrays, strlen(arrays), BYTES("\1\0\0\0"), "");
}

static void test_cycles(void)
{
    Builder *builder = builder_new((Shape){0});
    add_reference(builder, 6 << 2 | 3, "", "Itself");
    add(builder, TYPE_SPEC, "h", blob(builder, BYTES("\x15\x12\x06\x01\x12\x06")));
    add_type(builder, "", "Hen", 0, 3, 1);
    add_type(builder, "", "Egg", 0, 3, 1);
    add(builder, NESTED_CLASS, "22", 2, 3);
    add(builder, NESTED_CLASS, "22", 3, 2);
    add_type(builder, "", "ByReference", 6 << 2 | 1, 3, 1);
    add_type(builder, "", "BySpec", 1 << 2 | 2, 3, 1);
    g_autoptr(Metadata) metadata = build_and_read(builder);
    g_autofree char *found = describe(metadata);
    g_assert_cmpstr(found, ==, "assembly\nShop.Size\nByReference\nBySpec");
}

/* 200 kB that spell out a gigabyte of names. */
static void test_memory_is_bounded(void)
{
    Builder *builder = builder_new((Shape){0});
    g_autofree char *name = g_strnfill(60000, 'x');
    unsigned offset = string(builder, name);
    for (size_t i = 0; i < 10000; i++)
        add(builder, TYPE_DEF, "4hh22m", 0, offset, offset, 0, 3, 1);
    g_autoptr(Metadata) metadata = build_and_read(builder);
    g_autofree char *found = describe(metadata);
    g_assert_true(g_str_has_prefix(found, "assembly\nShop.Size\nxxx"));
    g_assert_cmpuint(strlen(found), <, 16 << 20);
}

static void check_refusal(const char *bytes, size_t length, const char *reason)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(read_bytes(bytes, length, &error));
    g_assert_error(error, LANES_ERROR, EXIT_SETUP);
    g_assert_nonnull(strstr(error->message, reason));
}

static void test_refusals(void)
{
    check_refusal(BYTES("\177ELF"), "no PE header");
    g_autoptr(GString) image = build(sample((Shape){0}));
    for (size_t length = 0; length < image->len; length++)
        check_refusal(image->str, length, length < SECTION_AT ? "" : "cut short");
    memset(image->str + PE_AT + 24 + 96 + 14 * 8, 0, 8);
    check_refusal(image->str, image->len, "native code");

    Builder *builder = builder_new((Shape){0});
    builder->rows[METHOD] = UINT32_MAX;
    g_autoptr(GString) inflated = build(builder);
    check_refusal(inflated->str, inflated->len, "tables are cut short");
}

static void test_mutations(void)
{
    size_t accepted = 0;
    for (size_t round = 0; round < 10000; round++) {
        Shape shape = {g_test_rand_bit(), g_test_rand_bit(), g_test_rand_bit()};
        g_autoptr(GString) image = build(sample(shape));
        for (int left = g_test_rand_int_range(1, 8); left > 0; left--)
            image->str[g_test_rand_int_range(0, (int)image->len)] =
                (char)g_test_rand_int_range(0, g_test_rand_bit() ? 8 : 256);
        g_autoptr(GError) error = NULL;
        g_autoptr(Metadata) metadata = read_bytes(image->str, image->len, &error);
        g_assert_true((metadata == NULL) == (error != NULL));
        if (metadata == NULL)
            continue;
        g_autofree char *found = describe(metadata);
        g_assert_true(g_utf8_validate(found, -1, NULL));
        accepted++;
    }
    g_assert_cmpuint(accepted, >, 1000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/metadata/shapes", test_shapes);
    g_test_add_func("/metadata/lookups", test_lookups);
    g_test_add_func("/metadata/arguments", test_arguments);
    g_test_add_func("/metadata/enums", test_enums);
    g_test_add_func("/metadata/type-arguments", test_type_arguments);
    g_test_add_func("/metadata/damaged-arguments", test_damaged_arguments);
    g_test_add_func("/metadata/cycles", test_cycles);
    g_test_add_func("/metadata/memory-is-bounded", test_memory_is_bounded);
    g_test_add_func("/metadata/refusals", test_refusals);
    g_test_add_func("/metadata/mutations", test_mutations);
    return g_test_run();
}
