/* libFuzzer entry point for the assembly metadata reader. Seed it with small assemblies. */
#include "formats/metadata/metadata.h"
#include "formats/metadata/code.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_text(const char *text)
{
    g_assert_true(text == NULL || g_utf8_validate(text, -1, NULL));
}

static void check_names(const GPtrArray *names)
{
    for (size_t i = 0; i < names->len; i++) {
        g_assert_nonnull(names->pdata[i]);
        check_text(names->pdata[i]);
    }
}

static void check_values(const GPtrArray *values)
{
    for (size_t i = 0; i < values->len; i++) {
        const MetaValue *value = values->pdata[i];
        g_assert_true((value->text != NULL) ==
                      (value->kind == META_STRING || value->kind == META_TYPE));
        g_assert_true(value->items->len == 0 || value->kind == META_ARRAY);
        check_text(value->name);
        check_text(value->text);
        check_values(value->items);
    }
}

static void check_attributes(const GPtrArray *attributes)
{
    for (size_t i = 0; i < attributes->len; i++) {
        const MetaAttribute *attribute = attributes->pdata[i];
        g_assert_nonnull(attribute->type);
        check_text(attribute->type);
        check_text(attribute->assembly);
        check_names(attribute->type_arguments);
        check_values(attribute->arguments);
    }
}

static void check_type(const MetaType *type)
{
    check_text(type->name);
    check_text(type->base);
    check_text(type->base_assembly);
    check_names(type->interfaces);
    check_attributes(type->attributes);
    for (size_t i = 0; i < type->members->len; i++) {
        const MetaMember *member = type->members->pdata[i];
        g_assert_nonnull(member->name);
        g_assert_cmpuint(member->attributes->len, >, 0);
        check_text(member->name);
        check_attributes(member->attributes);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) image = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Metadata) metadata = metadata_read(image, &error);
    g_assert_true((metadata == NULL) == (error != NULL));
    if (metadata == NULL)
        return 0;
    g_autoptr(Code) code = code_read(image, "/src");
    if (code != NULL && code_has_distinct_keys(code))
        code_summary(code, SUMMARY_WHOLE);
    metadata_references_type(metadata, "System.Object");
    check_attributes(metadata_attributes(metadata));
    const GPtrArray *types = metadata_types(metadata);
    for (size_t i = 0; i < types->len; i++) {
        const MetaType *type = types->pdata[i];
        check_type(type);
        const MetaType *found = metadata_find_type(metadata, type->name);
        g_assert_true(found == NULL || g_str_equal(found->name, type->name));
    }
    return 0;
}
