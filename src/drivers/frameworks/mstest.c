/* MSTest 2 to 4. */
#include "base/collections.h"
#include "drivers/frameworks/shared.h"
#include "formats/filter/filter.h"
#include "formats/setting_value.h"

#include <string.h>

#define MSTEST(name) "Microsoft.VisualStudio.TestTools.UnitTesting." name "Attribute"
#define PARALLELISM "mstest/parallelism/"

enum {
    SCOPE_METHOD_LEVEL = 1
};

typedef struct {
    bool method_level;
    int workers; /* 0: one a core; -1: not parallel */
} Parallelism;

/* Unlike other adapters, MSTest matches names without regard to case. */
static XmlNode *section_of(const XmlNode *settings)
{
    XmlNode *alias = xml_child_any_case(settings, "MSTestV2");
    return alias != NULL ? alias : xml_child_any_case(settings, "MSTest");
}

static char *child_text(const XmlNode *node, const char *name)
{
    return xml_get(xml_child_any_case(node, name), "");
}

static bool is_on(const Catalog *catalog, const char *name)
{
    g_autofree char *path = g_strconcat("mstest/execution/", name, NULL);
    g_autofree char *older_path = g_strconcat("mstest/", name, NULL);
    g_autofree char *text = child_text(section_of(catalog->settings), name);
    text = text != NULL ? text : given_config_text(catalog->given, path);
    text = text != NULL ? text : given_config_text(catalog->given, older_path);
    return text_is_word(text, "true");
}

static void override_parallelism(Parallelism *parallelism, const char *scope, const char *workers)
{
    if (scope != NULL)
        parallelism->method_level = text_is_word(scope, "method") ||
                                    text_is_word(scope, "MethodLevel") ||
                                    value_integer(scope, 0) == SCOPE_METHOD_LEVEL;
    parallelism->workers = value_integer(workers, parallelism->workers);
}

/* Both files win over the attribute. The element replaces all of it, and the JSON what it names. */
static Parallelism read_parallelism(const Catalog *catalog)
{
    Parallelism parallelism = {.workers = -1};
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        if (attribute_is(attribute, MSTEST("Parallelize")))
            parallelism =
                (Parallelism){attribute_integer(attribute, "Scope", -1, 0) == SCOPE_METHOD_LEVEL,
                              (int)attribute_integer(attribute, "Workers", -1, 0)};
    }
    const XmlNode *element = xml_child_any_case(section_of(catalog->settings), "Parallelize");
    if (element != NULL)
        parallelism = (Parallelism){0};
    const Given *given = catalog->given;
    g_autofree char *scope = element != NULL ? child_text(element, "Scope")
                                             : given_config_text(given, PARALLELISM "scope");
    g_autofree char *workers = element != NULL ? child_text(element, "Workers")
                                               : given_config_text(given, PARALLELISM "workers");
    override_parallelism(&parallelism, scope, workers);
    g_autofree char *enabled = given_config_text(given, PARALLELISM "enabled");
    if (catalog->rules->serial || text_is_word(enabled, "false") ||
        framework_setting_is(catalog, DISABLE_PARALLELIZATION, "true"))
        parallelism.workers = -1;
    return parallelism;
}

/* "Ns.Class.Method" and "Ns.Class.*" both end after the class. */
static char *class_named_by(const json_t *name)
{
    const char *text = json_string_value(name), *dot = text != NULL ? strrchr(text, '.') : NULL;
    return dot != NULL ? g_strndup(text, dot - text) : NULL;
}

static void tie_tests(Catalog *catalog, const json_t *test, const json_t *needed)
{
    g_autofree char *class_name = class_named_by(test);
    g_autofree char *other = class_named_by(needed);
    if (class_name != NULL && other != NULL)
        g_ptr_array_add(suite_rules_class(catalog->rules, class_name)->needs,
                        g_steal_pointer(&other));
}

static void read_declared_dependencies(Catalog *catalog)
{
    const json_t *all = json_find_any_case(catalog->given->config, "mstest/execution/dependencies");
    for (EACH_ITEM(entry, json_find_any_case(all, "chains"))) {
        for (size_t k = 1; k < json_array_size(entry); k++)
            tie_tests(catalog, json_array_get(entry, k), json_array_get(entry, k - 1));
    }
    for (EACH_ITEM(entry, json_find_any_case(all, "nodes")))
        for (EACH_ITEM(needed, json_find_any_case(entry, "dependsOn")))
            tie_tests(catalog, json_find_any_case(entry, "test"), needed);
}

static void add_lock(Catalog *catalog, const Attribute *attribute)
{
    const MetaValue *key = meta_argument(attribute->meta, 0);
    if (key != NULL && key->text != NULL && attribute->type != NULL)
        g_ptr_array_add(framework_class_rules(catalog, attribute)->keys, g_strdup(key->text));
}

static bool is_category_property(const Attribute *attribute)
{
    const MetaValue *name = meta_argument(attribute->meta, 0);
    /* A subclass gives the name in code. */
    return attribute_is(attribute, MSTEST("TestProperty")) &&
           (strcmp(attribute->meta->type, MSTEST("TestProperty")) == 0
                ? name != NULL && text_is_word(name->text, "Category")
                : !g_str_has_prefix(attribute->meta->type, "Microsoft.VisualStudio."));
}

static void read_rules(Catalog *catalog)
{
    SuiteRules *rules = catalog->rules;
    rules->filter_dialect = DIALECT_MSTEST;
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        if (attribute_is(attribute, MSTEST("DoNotParallelize")))
            framework_mark_serial(catalog, attribute);
        else if (attribute_is(attribute, MSTEST("AssemblyInitialize")) ||
                 attribute_is(attribute, MSTEST("AssemblyCleanup")) ||
                 attribute_is(attribute, MSTEST("AssemblyFixtureProvider")))
            rules->has_assembly_fixture = true;
        else if (attribute_is(attribute, MSTEST("DependsOn")))
            framework_add_dependency(catalog, attribute);
        else if (attribute_is(attribute, MSTEST("ResourceLock")))
            add_lock(catalog, attribute);
        else if (attribute_is(attribute, MSTEST("TestFilterProvider")))
            rules->may_drop_tests = true;
        else if (is_category_property(attribute))
            rules->filter_dialect = DIALECT_MSTEST_WITH_CATEGORY;
    }
    read_declared_dependencies(catalog);
    rules->has_fixed_order = !is_on(catalog, "RandomizeTestOrder");
    Parallelism parallelism = read_parallelism(catalog);
    int workers = parallelism.workers != 0 ? parallelism.workers : catalog->cores;
    rules->overlaps_classes = workers > 1;
    if (parallelism.method_level && workers > 0)
        rules->own_threads = workers;
}

static json_t *ensure_object(json_t *parent, const char *key)
{
    if (!json_is_object(json_find_any_case(parent, key)))
        json_object_set_new(parent, key, json_object());
    return json_find_any_case(parent, key);
}

/* Takes the value. */
static void set_any_case(json_t *object, const char *key, json_t *value)
{
    const char *found = json_key_any_case(object, key);
    json_object_set_new(object, found != NULL ? found : key, value);
}

static XmlNode *ensure_child(XmlNode *parent, const char *name)
{
    XmlNode *child = xml_child_any_case(parent, name);
    return child != NULL ? child : xml_ensure(parent, name);
}

/* MSTest refuses to start when its section is in both testconfig.json and the runsettings. */
static void set_threads(HostSetup *setup, int threads)
{
    json_t *config = json_find_any_case(setup->config, "mstest");
    if (json_object_size(config) > 0) {
        json_t *parallelism = ensure_object(config, "parallelism");
        set_any_case(parallelism, "enabled", json_boolean(threads > 1));
        set_any_case(parallelism, "workers", json_integer(threads));
        return;
    }
    xml_set(setup->settings, DISABLE_PARALLELIZATION, threads == 1 ? "True" : "False");
    if (threads == 1)
        return;
    XmlNode *section = section_of(setup->settings);
    XmlNode *element = ensure_child(
        section != NULL ? section : xml_ensure(setup->settings, "MSTest"), "Parallelize");
    g_string_printf(ensure_child(element, "Workers")->text, "%d", threads);
    if (setup->catalog->rules->own_threads > 1)
        g_string_assign(ensure_child(element, "Scope")->text, "MethodLevel");
}

static void configure(HostSetup *setup)
{
    if (setup->threads != THREADS_UNTOUCHED)
        set_threads(setup, setup->threads);
    host_setup_add_settings(setup);
}

/* Before version 4 a row's id on MTP depends on its arguments. There, a uid that is no GUID is
 * taken for a method's full name. */
static bool select_by_method(const Catalog *catalog, const Request *request, const Test *test,
                             GHashTable *names)
{
    bool is_row = strcmp(test->display_name, test->method) != 0;
    if (is_row && catalog->suite->protocol == PROTOCOL_MTP &&
        framework_older_than(catalog->suite, "4") && request_has_method(request, test))
        g_hash_table_add(names, g_strdup(test->qualified_name));
    return false;
}

static int compare_class_names(const void *left, const void *right)
{
    return strcmp((*(Test *const *)left)->class_name, (*(Test *const *)right)->class_name);
}

static bool is_alone(const SuiteRules *rules, const void *test)
{
    const ClassRules *class =
        g_hash_table_lookup(rules->classes, (*(Test *const *)test)->class_name);
    return class != NULL && class->alone;
}

static int compare_alone_last(const void *left, const void *right, void *rules)
{
    return is_alone(rules, left) - is_alone(rules, right);
}

static void complete(Catalog *catalog)
{
    framework_mark_ignored(catalog, MSTEST("Ignore"), NULL);
    if (is_on(catalog, "OrderTestsByNameInClass"))
        g_ptr_array_sort(catalog->tests, compare_class_names);
    if (read_parallelism(catalog).workers >= 0)
        g_ptr_array_sort_with_data(catalog->tests, compare_alone_last, catalog->rules);
    /* Before 3.8 a row that is named as it runs gets another name in a host that has not
     * discovered. A request for live data makes it discover. */
    framework_mark_live_data(catalog,
                             "Microsoft.VisualStudio.TestTools.UnitTesting.ITestDataSource",
                             framework_older_than(catalog->suite, "3.8") ? "" : MSTEST("DataRow"));
}

static char *make_filter(const Request *request)
{
    for (EACH(const Test, test, request->tests))
        if (test->has_live_data)
            return framework_filter(request, FILTER_NAME);
    return NULL;
}

const Framework mstest_framework = {
    .read_rules = read_rules,
    .complete = complete,
    .filter = make_filter,
    .configure = configure,
    .select = select_by_method,
    .declares_tests = true,
    .starts_before_fixtures = true,
    .mtp_reads_runsettings = true,
};
