/* xUnit 2 and xUnit v3. */
#include "base/collections.h"
#include "drivers/frameworks/shared.h"
#include "drivers/frameworks/xunit_settings.h"
#include "drivers/test_names.h"

#include <string.h>

static const char *collection_named_by(const Attribute *attribute)
{
    const MetaValue *first = meta_argument(attribute->meta, 0);
    return first != NULL && first->kind == META_STRING ? first->text
                                                       : attribute_named_type(attribute);
}

/* Returns whether every class is in one collection, or in an order that only xUnit knows. */
static bool read_assembly_attribute(SuiteRules *rules, const Attribute *attribute)
{
    /* A custom framework is how an xUnit 2 suite gets an assembly fixture. */
    if (attribute_is(attribute, "Xunit.TestFrameworkAttribute") ||
        attribute_is(attribute, "Xunit.AssemblyFixtureAttribute") ||
        attribute_is(attribute, "Xunit.v3.IAssemblyFixtureAttribute") ||
        attribute_is(attribute, "Xunit.v3.TestPipelineStartupAttribute"))
        rules->has_assembly_fixture = true;
    if (!attribute_is(attribute, "Xunit.CollectionBehaviorAttribute"))
        return attribute_is(attribute, "Xunit.TestCollectionOrdererAttribute");
    bool has_own_factory = collection_named_by(attribute) != NULL;
    return has_own_factory || xunit_settings_make_one_collection(attribute);
}

static void read_class_attribute(Catalog *catalog, const Attribute *attribute, GHashTable *alone)
{
    if (attribute_is(attribute, "Xunit.CollectionDefinitionAttribute")) {
        if (!attribute_integer(attribute, "DisableParallelization", -1, false))
            return;
        const char *name = collection_named_by(attribute);
        g_hash_table_add(alone, attribute->type->name);
        if (name != NULL)
            g_hash_table_add(alone, (char *)name);
    } else if (attribute_is(attribute, "Xunit.CollectionAttribute") ||
               attribute_is(attribute, "Xunit.v3.ICollectionAttribute")) {
        ClassRules *class = framework_class_rules(catalog, attribute);
        /* A subclass of the attribute may give the name in code; its own then stands for it. */
        const char *name = collection_named_by(attribute);
        if (class->collection == NULL)
            class->collection = g_strdup(name != NULL ? name : attribute->meta->type);
    }
}

static void read_rules(Catalog *catalog)
{
    g_autoptr(GHashTable) alone = g_hash_table_new(g_str_hash, g_str_equal);
    bool all_tied = false;
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        if (attribute->type == NULL)
            all_tied |= read_assembly_attribute(catalog->rules, attribute);
        else if (attribute->member == NULL)
            read_class_attribute(catalog, attribute, alone);
        else if (attribute_integer(attribute, "DisableParallelization", -1, false))
            framework_mark_serial(catalog, attribute);
        catalog->has_live_names |= attribute_is(attribute, "Xunit.TestFrameworkAttribute");
        if (all_tied && attribute->type != NULL)
            g_ptr_array_add(framework_class_rules(catalog, attribute)->needs,
                            g_strdup_printf("[%s]", catalog->suite->name));
    }
    TABLE_FOREACH_VALUE(catalog->rules->classes, value) {
        ClassRules *class = value;
        class->alone |=
            class->collection != NULL && g_hash_table_contains(alone, class->collection);
    }
    catalog->rules->filter_dialect = DIALECT_XUNIT;
    xunit_settings_read(catalog);
}

/* On VSTest the qualified name is the class and the method, but in F# both may hold dots. */
static void rename_test(Catalog *catalog, Test *test)
{
    if (catalog->suite->protocol != PROTOCOL_VSTEST)
        return;
    g_autofree char *class_name = g_strdup(test->qualified_name);
    for (char *dot; (dot = strrchr(class_name, '.')) != NULL;) {
        *dot = '\0';
        if (!reflection_has_type(catalog->reflection, class_name))
            continue;
        g_free(test->class_name);
        g_free(test->name);
        test->class_name = name_of_class(class_name);
        text_set(&test->method, test->qualified_name + strlen(class_name) + 1);
        test->name = test_full_name(class_name, test->display_name);
        return;
    }
}

/* Early versions store a row's arguments as UTF-8, which replaces a lone surrogate. Such a row is
 * whole only when the host makes it anew. */
static char *make_filter(const Request *request)
{
    for (EACH(const Test, test, request->tests))
        if (test->has_live_data || strstr(test->display_name, "\\xd") != NULL)
            return framework_filter(request, NULL);
    return NULL;
}

static void complete_v2(Catalog *catalog)
{
    framework_mark_ignored(catalog, "Xunit.FactAttribute", "Skip");
    framework_mark_live_data(catalog, "Xunit.Sdk.DataAttribute", "Xunit.InlineDataAttribute");
}

/* On MTP a row's id is a hash of its arguments, which only inline data is sure to keep. */
static void read_method_attributes(Catalog *catalog)
{
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        if (attribute->member == NULL)
            continue;
        if (attribute_is(attribute, "Xunit.v3.IDataAttribute"))
            catalog->needs_method_ids |= !attribute_is(attribute, "Xunit.InlineDataAttribute");
        else if (attribute_integer(attribute, "Explicit", -1, false))
            framework_mark_explicit(catalog, attribute);
    }
}

static void complete_v3(Catalog *catalog)
{
    framework_mark_ignored(catalog, "Xunit.FactAttribute", "Skip");
    framework_mark_live_data(catalog, "Xunit.v3.IDataAttribute", "Xunit.InlineDataAttribute");
    if (catalog->suite->protocol == PROTOCOL_MTP)
        read_method_attributes(catalog);
    /* Each host then decides by that setting which tests it runs. */
    bool runs_explicit = xunit_settings_run_explicit(catalog);
    for (size_t i = 0; runs_explicit && i < catalog->tests->len; i++)
        ((Test *)catalog->tests->pdata[i])->is_explicit = false;
}

static bool select_v3(const Catalog *catalog, const Request *request, const Test *test,
                      GHashTable *names)
{
    if (request->mode != HOST_MODE_METHODS)
        return false;
    g_autofree char *key = test_method_key(test);
    const GPtrArray *ids = g_hash_table_lookup(catalog->method_ids, key);
    for (EACH(const char, id, ids))
        g_hash_table_add(names, g_strdup(id));
    return ids != NULL;
}

/* The VSTest adapter logs each failed test as an error, and an error's details as indented info. */
static LogLevel read_log(LogLevel level, const char *text, LogLevel previous)
{
    if (!g_str_has_prefix(text, "[xUnit.net "))
        return level;
    if (level == LOG_ERROR && g_str_has_suffix(text, "[FAIL]"))
        return LOG_REPEATED;
    const char *stamp_end = strchr(text, ']');
    bool is_detail = stamp_end != NULL && g_str_has_prefix(stamp_end, "]      ");
    return level == LOG_INFO && is_detail ? previous : level;
}

const Framework xunit2_framework = {
    .read_rules = read_rules,
    .rename = rename_test,
    .configure = xunit_settings_configure,
    .complete = complete_v2,
    .filter = make_filter,
    .read_log = read_log,
    .declares_tests = true,
};

const Framework xunit3_framework = {
    .read_rules = read_rules,
    .rename = rename_test,
    .complete = complete_v3,
    .configure = xunit_settings_configure,
    .configure_gathering = xunit_settings_report_later,
    .select = select_v3,
    .filter = make_filter,
    .read_log = read_log,
    .declares_tests = true,
    .has_path_in_ids = true,
    .test_process_greeting = "]   Starting: ",
    .explicit_runs_apart = true,
    .reports_explicit = true,
    .abandons_explicit = true,
};
