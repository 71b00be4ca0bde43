#include "drivers/frameworks/shared.h"

#include "base/collections.h"
#include "drivers/test_names.h"
#include "formats/filter/filter.h"
#include "formats/setting_value.h"

#include <string.h>

ClassRules *framework_class_rules(Catalog *catalog, const Attribute *attribute)
{
    g_autofree char *name = name_of_class(attribute->type->name);
    return suite_rules_class(catalog->rules, name);
}

void framework_add_dependency(Catalog *catalog, const Attribute *attribute)
{
    const char *target = attribute_named_type(attribute);
    if (target != NULL && attribute->type != NULL)
        g_ptr_array_add(framework_class_rules(catalog, attribute)->needs, name_of_class(target));
}

void framework_mark_serial(Catalog *catalog, const Attribute *attribute)
{
    if (attribute->type == NULL)
        catalog->rules->serial = true;
    else
        framework_class_rules(catalog, attribute)->alone = true;
}

static void mark_tests(Catalog *catalog, const Attribute *attribute, size_t flag)
{
    g_autoptr(GPtrArray) tests = catalog_tests_under(catalog, attribute);
    for (EACH(Test, test, tests))
        G_STRUCT_MEMBER(bool, test, flag) = true;
}

void framework_mark_explicit(Catalog *catalog, const Attribute *attribute)
{
    mark_tests(catalog, attribute, offsetof(Test, is_explicit));
}

void framework_mark_ignored(Catalog *catalog, const char *type, const char *argument)
{
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        const MetaAttribute *meta = attribute->meta;
        if (argument == NULL
                ? strcmp(meta->type, type) == 0
                : attribute_is(attribute, type) && meta_named_argument(meta, argument) != NULL &&
                      meta_named_argument(meta, "SkipUnless") == NULL &&
                      meta_named_argument(meta, "SkipWhen") == NULL)
            mark_tests(catalog, attribute, offsetof(Test, is_ignored));
    }
}

void framework_mark_live_data(Catalog *catalog, const char *source, const char *constant)
{
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        if (attribute->member != NULL && attribute_is(attribute, source) &&
            strcmp(attribute->meta->type, constant) != 0)
            mark_tests(catalog, attribute, offsetof(Test, has_live_data));
    }
}

char *framework_filter(const Request *request, const char *row_property)
{
    g_autoptr(GHashTable) terms = table_by_text(NULL);
    for (EACH(const Test, test, request->tests)) {
        g_autofree char *method = filter_term(FILTER_QUALIFIED_NAME, "=", test->qualified_name);
        if (request_has_method(request, test)) {
            g_hash_table_add(terms, g_steal_pointer(&method));
            continue;
        }
        if (row_property == NULL)
            return NULL;
        g_autofree char *row = filter_term(row_property, "=", test->display_name);
        g_hash_table_add(terms, g_strdup_printf("(%s&%s)", method, row));
    }
    g_autofree char **list = (char **)g_hash_table_get_keys_as_array(terms, NULL);
    return g_strjoinv("|", list);
}

int framework_setting(const Catalog *catalog, const char *path, int fallback)
{
    g_autofree char *text = xml_get(catalog->settings, path);
    return value_integer(text, fallback);
}

bool framework_setting_is(const Catalog *catalog, const char *path, const char *word)
{
    g_autofree char *text = xml_get(catalog->settings, path);
    return text_is_word(text, word);
}

void framework_stop_at_failure(Catalog *catalog, const char *setting)
{
    SuiteGates *gates = &catalog->rules->gates;
    text_set(&gates->failures_source, setting);
    gates->max_failures = 1;
}

bool framework_older_than(const Suite *suite, const char *version)
{
    return suite->framework_version == NULL || strverscmp(suite->framework_version, version) < 0;
}
