/* TUnit. */
#include "base/collections.h"
#include "drivers/frameworks/shared.h"
#include "formats/mtp_options.h"
#include "formats/setting_value.h"

#define TUNIT(name) "TUnit.Core." name "Attribute"

enum {
    HOOK_ASSEMBLY = 2,       /* then the session and discovery */
    SHARED_PER_ASSEMBLY = 2, /* then the session and keys */
    THREADS_PER_CORE = 4,
};

static bool is_widely_shared(const MetaValue *shared)
{
    if (shared == NULL)
        return false;
    for (EACH(const MetaValue, item, shared->items))
        if (is_widely_shared(item))
            return true;
    return shared->kind == META_INTEGER && shared->integer >= SHARED_PER_ASSEMBLY;
}

static bool is_assembly_fixture(const Attribute *attribute)
{
    if (attribute_is(attribute, TUNIT("Hook")))
        return attribute_integer(attribute, NULL, 0, 0) >= HOOK_ASSEMBLY;
    return is_widely_shared(meta_named_argument(attribute->meta, "Shared"));
}

/* A library may hold hooks too, and they run for every assembly that uses it. */
static bool neighbours_have_fixtures(Reflection *reflection)
{
    static const char *const signs[] = {"TUnit.Core.HookType", "TUnit.Core.SharedType"};
    for (size_t sign = 0; sign < G_N_ELEMENTS(signs); sign++) {
        g_autoptr(GArray) attributes = reflection_neighbour_attributes(reflection, signs[sign]);
        for (EACH_AT(const Attribute, attribute, attributes))
            if (is_assembly_fixture(attribute))
                return true;
    }
    return false;
}

static void add_keys(ClassRules *class, const MetaValue *keys)
{
    if (keys->text != NULL)
        g_ptr_array_add(class->keys, g_strdup(keys->text));
    for (EACH(const MetaValue, item, keys->items))
        add_keys(class, item);
}

static void read_marker(Catalog *catalog, const Attribute *attribute)
{
    if (attribute->type == NULL) {
        catalog->rules->serial = true;
        return;
    }
    ClassRules *class = framework_class_rules(catalog, attribute);
    const MetaValue *keys = meta_argument(attribute->meta, 0);
    if (keys != NULL)
        add_keys(class, keys);
    else
        class->alone = true;
    /* An order holds among all the tests that share the marker, whatever their class. */
    if (meta_named_argument(attribute->meta, "Order") != NULL)
        g_ptr_array_add(class->needs,
                        g_strdup_printf("[ordered tests%s%s]", keys != NULL ? " of " : "",
                                        keys != NULL && keys->text != NULL ? keys->text : ""));
}

static void read_rules(Catalog *catalog)
{
    SuiteRules *rules = catalog->rules;
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        catalog->has_live_names |= attribute_is(attribute, TUNIT("DynamicTestBuilder"));
        if (attribute_is(attribute, TUNIT("NotInParallel")))
            read_marker(catalog, attribute);
        else if (attribute_is(attribute, TUNIT("DependsOn")))
            framework_add_dependency(catalog, attribute);
        else if (attribute_is(attribute, TUNIT("ParallelLimiter")) && attribute->type != NULL &&
                 attribute_named_type(attribute) != NULL)
            g_ptr_array_add(framework_class_rules(catalog, attribute)->keys,
                            g_strdup(attribute_named_type(attribute)));
        else
            rules->has_assembly_fixture |= is_assembly_fixture(attribute);
    }
    rules->has_assembly_fixture =
        rules->has_assembly_fixture || neighbours_have_fixtures(catalog->reflection);
    /* Older versions lose tests or shared objects in a second request. */
    rules->needs_fresh_hosts = framework_older_than(catalog->suite, "1.49");
    g_autofree char *stops = given_take_value(catalog->given, "fail-fast");
    if (stops != NULL)
        framework_stop_at_failure(catalog, "TUnit's --fail-fast");
    g_autofree char *limit = given_value(catalog->given, "maximum-parallel-tests");
    int threads = value_integer(
        limit, value_integer(given_variable(catalog->given, "TUNIT_MAX_PARALLEL_TESTS"), 0));
    rules->own_threads = rules->serial ? 1
                         : threads > 0 ? threads
                                       : THREADS_PER_CORE * catalog->cores;
    rules->overlaps_classes = rules->own_threads > 1;
}

static void complete(Catalog *catalog)
{
    framework_mark_ignored(catalog, TUNIT("Skip"), NULL);
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection)))
        if (attribute_is(attribute, TUNIT("Explicit")))
            framework_mark_explicit(catalog, attribute);
}

static bool has_parameter(const json_t *pairs, const char *name)
{
    g_autofree char *start = g_strconcat(name, "=", NULL);
    for (EACH_ITEM(pair, pairs))
        if (g_str_has_prefix(json_string_value(pair), start))
            return true;
    return false;
}

/* TUnit reads no runsettings, but takes their parameters as options. */
static void pass_parameters(HostSetup *setup)
{
    g_autoptr(json_t) given = given_option(setup->catalog->given, "test-parameter");
    g_autoptr(json_t) pairs = given != NULL ? json_copy(given) : json_array();
    for (EACH(const XmlNode, parameter, xml_children(setup->settings, "TestRunParameters"))) {
        const char *name = xml_attribute(parameter, "name");
        const char *value = xml_attribute(parameter, "value");
        if (name != NULL && value != NULL && !has_parameter(given, name))
            json_array_append_new(pairs, json_sprintf("%s=%s", name, value));
    }
    if (json_array_size(pairs) > 0)
        mtp_option_append(setup->arguments, "test-parameter", pairs);
}

static void configure(HostSetup *setup)
{
    if (setup->threads != THREADS_UNTOUCHED)
        host_setup_add_option(setup, "--maximum-parallel-tests", DECIMAL(setup->threads));
    pass_parameters(setup);
    /* Each would report on one batch as if it were the run. */
    g_strv_builder_add_many(setup->variables, "TUNIT_DISABLE_HTML_REPORTER=true",
                            "TUNIT_DISABLE_GITHUB_REPORTER=true",
                            "TUNIT_DISABLE_JUNIT_REPORTER=true", NULL);
}

const Framework tunit_framework = {
    .read_rules = read_rules,
    .complete = complete,
    .configure = configure,
    .explicit_runs_apart = true,
    .starts_before_fixtures = true,
    .has_live_traits = true,
    .junit_path_variable = "JUNIT_XML_OUTPUT_PATH",
};
