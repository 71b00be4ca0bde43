/* NUnit. A test's id is its full name, which is made anew in every request. */
#include "base/collections.h"
#include "drivers/frameworks/shared.h"
#include "drivers/test_names.h"

#include <string.h>

#define NUNIT(name) "NUnit.Framework." name "Attribute"
#define WORKERS "NUnit/NumberOfTestWorkers"

enum {
    SCOPE_SELF = 1,
    SCOPE_NONE = 2,
    SCOPE_CHILDREN = 256,
    SCOPE_FIXTURES = 512,
};

/* NonParallelizable derives from Parallelizable, and sets its scope in code. */
static int64_t parallel_scope(const Attribute *attribute)
{
    if (attribute_is(attribute, NUNIT("NonParallelizable")))
        return SCOPE_NONE;
    if (!attribute_is(attribute, NUNIT("Parallelizable")))
        return 0;
    return attribute_integer(attribute, "Scope", 0, SCOPE_SELF);
}

static bool lets_fixtures_overlap(const Attribute *attribute)
{
    int64_t own = attribute->type == NULL ? SCOPE_CHILDREN : SCOPE_SELF;
    return attribute->member == NULL && (parallel_scope(attribute) & (own | SCOPE_FIXTURES));
}

/* NUnit orders fixtures among those of one namespace. */
static void tie_ordered(Catalog *catalog, const Attribute *attribute)
{
    const char *name = attribute->type->name;
    const char *dot = strrchr(name, '.');
    ClassRules *class = framework_class_rules(catalog, attribute);
    if (class->collection == NULL)
        class->collection = g_strdup_printf("ordered fixtures%s%.*s", dot != NULL ? " of " : "",
                                            dot != NULL ? (int)(dot - name) : 0, name);
}

static bool builds_live_tests(const Attribute *attribute)
{
    static const char *const constant[] = {NUNIT("Test"), NUNIT("TestCase"), NUNIT("TestFixture"),
                                           NUNIT("SetUpFixture"), NULL};
    return (attribute_is(attribute, "NUnit.Framework.Interfaces.ITestBuilder") ||
            attribute_is(attribute, "NUnit.Framework.Interfaces.ISimpleTestBuilder") ||
            attribute_is(attribute, "NUnit.Framework.Interfaces.IFixtureBuilder")) &&
           !g_strv_contains(constant, attribute->meta->type);
}

static int read_workers(const Catalog *catalog, int of_assembly)
{
    int workers = framework_setting(catalog, WORKERS, -1);
    return framework_setting_is(catalog, DISABLE_PARALLELIZATION, "true") ? 0
           : workers >= 0                                                 ? workers
                                                                          : of_assembly;
}

static void read_run_settings(Catalog *catalog)
{
    /* Since version 4 the adapter hands a filter to NUnit. */
    if (!framework_older_than(catalog->suite, "4") &&
        !framework_setting_is(catalog, "NUnit/UseNUnitFilter", "false") &&
        !framework_setting_is(catalog, "NUnit/DiscoveryMethod", "Legacy"))
        catalog->rules->filter_dialect = DIALECT_NUNIT;
    if (framework_setting_is(catalog, "NUnit/StopOnError", "true"))
        framework_stop_at_failure(catalog, "NUnit.StopOnError");
    if (framework_setting_is(catalog, "NUnit/ExplicitMode", "None"))
        catalog->rules->explicit_policy = EXPLICIT_LEFT_OUT;
    else if (framework_setting_is(catalog, "NUnit/ExplicitMode", "Relaxed"))
        catalog->rules->explicit_policy = EXPLICIT_BY_CATEGORY_TOO;
}

static void read_rules(Catalog *catalog)
{
    SuiteRules *rules = catalog->rules;
    int workers = MAX(catalog->cores, 2);
    bool overlaps = false;
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        bool on_assembly = attribute->type == NULL;
        int64_t scope = parallel_scope(attribute);
        overlaps |= (scope & SCOPE_CHILDREN) || (attribute->member != NULL && (scope & SCOPE_SELF));
        rules->overlaps_classes |= lets_fixtures_overlap(attribute);
        catalog->has_live_names |= builds_live_tests(attribute);
        if (scope == SCOPE_NONE)
            framework_mark_serial(catalog, attribute);
        else if (attribute_is(attribute, NUNIT("LevelOfParallelism")))
            workers = (int)attribute_integer(attribute, NULL, 0, workers);
        else if (attribute_is(attribute, NUNIT("SetUpFixture")) ||
                 (on_assembly && attribute_is(attribute, "NUnit.Framework.ITestAction")))
            rules->has_assembly_fixture = true;
        else if (attribute_is(attribute, NUNIT("DependsOnFixture")))
            framework_add_dependency(catalog, attribute);
        else if (attribute_is(attribute, NUNIT("Order")) && !on_assembly &&
                 attribute->member == NULL)
            tie_ordered(catalog, attribute);
    }
    static const char *const on_parameters[] = {NUNIT("ValueSource"), NUNIT("Random"),
                                                "NUnit.Framework.Interfaces.IParameterDataSource"};
    for (size_t i = 0; i < G_N_ELEMENTS(on_parameters); i++)
        catalog->has_live_names |= reflection_uses_type(catalog->reflection, on_parameters[i]);
    workers = read_workers(catalog, workers);
    read_run_settings(catalog);
    rules->serial |= workers <= 1;
    rules->overlaps_classes &= workers > 1;
    rules->has_fixed_order = true;
    g_autofree char *xml_folder = xml_get(catalog->settings, "NUnit/TestOutputXml");
    g_autofree char *xml_mode = xml_get(catalog->settings, "NUnit/OutputXmlFolderMode");
    if (xml_folder != NULL || text_is_word(xml_mode, "UseResultDirectory"))
        rules->whole_source = "NUnit.TestOutputXml";
    rules->own_threads = overlaps ? MAX(workers, 1) : 1;
    /* Older adapters load the assembly again for each request, so its statics start over while
     * what the old ones opened stays open. */
    rules->needs_fresh_hosts |= framework_older_than(catalog->suite, "6.1");
}

/* The only method with rows that no test is known to belong to, or the one that starts the name. */
static const char *likely_method(const Test *test, const GPtrArray *candidates)
{
    const char *best = NULL;
    for (EACH(const char, method, candidates)) {
        if (g_str_has_prefix(test->display_name, method) &&
            (best == NULL || strlen(method) > strlen(best)))
            best = method;
    }
    return best == NULL && candidates->len == 1 ? candidates->pdata[0] : best;
}

static void adopt_in_class(const GPtrArray *tests, GHashTable *methods)
{
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    for (EACH(const Test, test, tests))
        g_hash_table_add(used, test->method);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    TABLE_FOREACH_KEY(methods, method)
        if (!g_hash_table_contains(used, method))
            g_ptr_array_add(candidates, method);
    g_hash_table_remove_all(used);

    for (EACH(Test, test, tests)) {
        const char *method =
            g_hash_table_contains(methods, test->method) ? NULL : likely_method(test, candidates);
        if (method != NULL)
            text_set(&test->method, method);
    }
}

/* Before 6.3 the adapter does not say which method a row with a name of its own belongs to. */
static void adopt_named_rows(Catalog *catalog)
{
    g_autoptr(GHashTable) methods_by_class = table_by_text((GDestroyNotify)g_hash_table_unref);
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        if (attribute->member == NULL ||
            !(attribute_is(attribute, "NUnit.Framework.Interfaces.ITestBuilder") ||
              attribute_is(attribute, "NUnit.Framework.Interfaces.ISimpleTestBuilder")))
            continue;
        g_autofree char *class_name = name_of_class(attribute->type->name);
        GHashTable *methods = g_hash_table_lookup(methods_by_class, class_name);
        if (methods == NULL)
            g_hash_table_insert(methods_by_class, g_steal_pointer(&class_name),
                                methods = g_hash_table_new(g_str_hash, g_str_equal));
        g_hash_table_add(methods, attribute->member->name);
    }
    TABLE_FOREACH(methods_by_class, name, methods)
        if (g_hash_table_contains(catalog->by_class, name))
            adopt_in_class(g_hash_table_lookup(catalog->by_class, name), methods);
}

/* Where a class runs: before the test at `position`, outer namespaces first. */
typedef struct {
    size_t position, depth;
    int64_t order;
} Rank;

static size_t first_with_prefix(const GPtrArray *tests, const char *name, size_t length)
{
    size_t i = 0;
    while (i < tests->len && strncmp(((Test *)tests->pdata[i])->class_name, name, length) != 0)
        i++;
    return i;
}

static int compare_ranks(const void *left, const void *right, void *ranks)
{
    const Rank *a = g_hash_table_lookup(ranks, (*(Test *const *)left)->class_name);
    const Rank *b = g_hash_table_lookup(ranks, (*(Test *const *)right)->class_name);
    return a->position != b->position ? (a->position < b->position ? -1 : 1)
           : a->depth != b->depth     ? (a->depth < b->depth ? -1 : 1)
                                      : (a->order > b->order) - (a->order < b->order);
}

/* The fixtures that have an Order run before all else in their namespace. */
static void put_ordered_first(Catalog *catalog)
{
    g_autoptr(GHashTable) ranks = table_by_text(g_free);
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        if (attribute->type == NULL || attribute->member != NULL ||
            !attribute_is(attribute, NUNIT("Order")))
            continue;
        char *name = name_of_class(attribute->type->name);
        size_t depth = strrchr(name, '.') != NULL ? strrchr(name, '.') - name + 1 : 0;
        Rank rank = {first_with_prefix(catalog->tests, name, depth), depth,
                     attribute_integer(attribute, NULL, 0, 0)};
        g_hash_table_insert(ranks, name, g_memdup2(&rank, sizeof rank));
    }
    if (g_hash_table_size(ranks) == 0)
        return;
    for (size_t i = 0; i < catalog->tests->len; i++) {
        const char *name = ((Test *)catalog->tests->pdata[i])->class_name;
        if (!g_hash_table_contains(ranks, name))
            g_hash_table_insert(ranks, g_strdup(name), NEW(Rank, i, SIZE_MAX));
    }
    g_ptr_array_sort_with_data(catalog->tests, compare_ranks, ranks);
}

static void complete(Catalog *catalog)
{
    framework_mark_ignored(catalog, NUNIT("Ignore"), NULL);
    if (framework_older_than(catalog->suite, "6.3"))
        adopt_named_rows(catalog);
    put_ordered_first(catalog);
}

static void configure(HostSetup *setup)
{
    const Catalog *catalog = setup->catalog;
    XmlNode *settings = setup->settings;
    /* With no workers, tests run on the thread that loaded them. */
    bool stays_on_main_thread = setup->threads == 1 && read_workers(catalog, 1) == 0;
    if (setup->threads != THREADS_UNTOUCHED && !stays_on_main_thread) {
        xml_remove(settings, DISABLE_PARALLELIZATION);
        xml_set(settings, WORKERS, DECIMAL(setup->threads));
    }
    xml_remove(settings, "NUnit/StopOnError");
    /* With these two the adapter hands a selection to NUnit as it is. Otherwise it makes a list of
     * names, which loses those with control characters, and runs everything past 2,000. */
    xml_set(settings, "NUnit/DiscoveryMethod", "Legacy");
    xml_set(settings, "NUnit/AssemblySelectLimit", DECIMAL(INT32_MAX));
    xml_remove(settings, "NUnit/Where");
    xml_remove(settings, "NUnit/PreFilter");
    /* It is for an IDE, and makes discovery lose each test that has a category. */
    xml_remove(settings, "NUnit/VsTestCategoryType");
    xml_set(settings, "NUnit/RandomSeed",
            DECIMAL(framework_setting(catalog, "NUnit/RandomSeed", catalog->seed)));
    /* On MTP ids pass through filter text, which only the parser of this mode reads safely. */
    if (catalog->suite->protocol == PROTOCOL_MTP)
        xml_set(settings, "RunConfiguration/DesignMode", "True");
    host_setup_add_settings(setup);
}

/* The name of a class, a fixture or a method selects all below it but explicit tests. */
static bool select_by_name(const Catalog *catalog, const Request *request, const Test *test,
                           GHashTable *names)
{
    size_t whole = strlen(test->qualified_name), last = strlen(test->display_name) + 1;
    if (test->is_explicit || whole <= last ||
        !g_str_has_suffix(test->qualified_name, test->display_name))
        return false;
    g_autofree char *fixture = g_strndup(test->qualified_name, whole - last);
    if (request_has_class(request, test)) {
        if (strchr(fixture, '(') != NULL)
            g_hash_table_add(names, g_strdup(test->class_name));
        g_hash_table_add(names, g_steal_pointer(&fixture));
        return true;
    }
    if (request_has_method(request, test))
        g_hash_table_add(names, g_strconcat(fixture, ".", test->method, NULL));
    return false;
}

/* A fixture's failure is two messages, a heading and the exception. Old adapters only warn. */
static LogLevel read_log(LogLevel level, const char *text, LogLevel previous)
{
    if (g_str_has_prefix(text, "Setup failed for test fixture"))
        return LOG_REPEATED;
    if (g_str_has_prefix(text, "TearDown failed for test fixture"))
        return LOG_ERROR;
    bool is_exception = strstr(text, "Exception") != NULL || g_str_has_prefix(text, "TearDown :");
    return level != LOG_INFO && previous >= LOG_ERROR && is_exception ? previous : level;
}

const Framework nunit_framework = {
    .read_rules = read_rules,
    .complete = complete,
    .configure = configure,
    .select = select_by_name,
    .read_log = read_log,
    .declares_tests = true,
    .reports_explicit = true,
    /* The location that its adapter gives is cut at the last dot, which may be the test's own. */
    .class_is_in_full_name = true,
    .explicit_trait = "Explicit",
    .mtp_reads_runsettings = true,
};
