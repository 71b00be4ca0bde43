#include "drivers/catalog.h"

#include "base/collections.h"
#include "drivers/libraries/libraries.h"
#include "drivers/test_names.h"

static GHashTable *lists_by_name(void)
{
    return table_by_text((GDestroyNotify)g_ptr_array_unref);
}

static void list_add(GHashTable *lists, const char *name, void *item, GDestroyNotify free_item)
{
    GPtrArray *list = g_hash_table_lookup(lists, name);
    if (list == NULL)
        g_hash_table_insert(lists, g_strdup(name),
                            list = g_ptr_array_new_with_free_func(free_item));
    g_ptr_array_add(list, item);
}

/* An attribute that is built on one of a framework's runs code of its own in discovery. */
static bool extends_framework(const Attribute *attribute)
{
    static const char *const roots[] = {"Xunit.", "NUnit.", "TUnit.",
                                        "Microsoft.VisualStudio.TestTools."};
    for (const char *const *type = attribute->lineage; *type != NULL; type++)
        for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
            if (g_str_has_prefix(*type, roots[i]))
                return type != attribute->lineage;
    return false;
}

Catalog *catalog_new(const Suite *suite, XmlNode *settings, int cores, GError **error)
{
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){.suite = suite,
                         .placed = suite,
                         .framework = framework_of(suite),
                         .settings = settings,
                         .given = given_new(),
                         .rules = suite_rules_new(),
                         .seed = g_random_int_range(1, INT32_MAX),
                         .cores = cores,
                         .tests = g_ptr_array_new_with_free_func((GDestroyNotify)test_free),
                         .by_id = g_hash_table_new(g_str_hash, g_str_equal),
                         .by_class = lists_by_name(),
                         .method_ids = lists_by_name(),
                         .keys = table_by_text(g_free)};
    if (catalog->framework->read_rules == NULL) {
        /* Nothing says that an unknown adapter's set-up can run twice. */
        catalog->rules->has_assembly_fixture = suite->protocol != PROTOCOL_COMMAND;
        catalog->rules->needs_fresh_hosts = catalog->rules->has_assembly_fixture;
        if (suite->protocol != PROTOCOL_COMMAND)
            catalog->reflection = reflection_open(suite->path, NULL);
        return catalog;
    }
    catalog->reflection = reflection_open(suite->path, error);
    if (catalog->reflection == NULL)
        g_clear_pointer(&catalog, catalog_free);
    return catalog;
}

static void read_framework_rules(Catalog *catalog)
{
    catalog->framework->read_rules(catalog);
    catalog->rules->needs_fresh_hosts |= catalog->rules->has_assembly_fixture;
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection)))
        catalog->has_live_names = catalog->has_live_names || extends_framework(attribute);
}

void catalog_read_rules(Catalog *catalog)
{
    static const char *(*const libraries[])(const Catalog *) = {
        reqnroll_whole_source, specflow_whole_source, verify_whole_source};
    SuiteRules *rules = catalog->rules;
    if (catalog->reflection == NULL)
        return;
    if (catalog->framework->read_rules != NULL)
        read_framework_rules(catalog);
    for (size_t i = 0; rules->whole_source == NULL && i < G_N_ELEMENTS(libraries); i++)
        rules->whole_source = libraries[i](catalog);
    /* No other host shares the work, so its classes overlap as its own settings say. */
    if (rules->whole_source != NULL && rules->own_threads == 1)
        rules->own_threads = THREADS_UNTOUCHED;
}

void catalog_free(Catalog *catalog)
{
    if (catalog == NULL)
        return;
    if (catalog->placed != catalog->suite)
        suite_free((Suite *)catalog->placed);
    g_clear_pointer(&catalog->coverage, coverage_plan_free);
    xml_free(catalog->settings);
    given_free(catalog->given);
    suite_rules_free(catalog->rules);
    g_hash_table_unref(catalog->by_id);
    g_hash_table_unref(catalog->by_class);
    g_clear_pointer(&catalog->by_name, g_hash_table_unref);
    g_hash_table_unref(catalog->method_ids);
    g_ptr_array_unref(catalog->tests);
    g_clear_pointer(&catalog->found_again, g_ptr_array_unref);
    g_hash_table_unref(catalog->keys);
    reflection_free(catalog->reflection);
    g_free(catalog);
}

static void enter(Catalog *catalog, Test *test)
{
    g_ptr_array_add(catalog->tests, test);
    list_add(catalog->by_class, test->class_name, test, NULL);
    g_clear_pointer(&catalog->by_name, g_hash_table_unref);
    if (!g_hash_table_contains(catalog->by_id, test->id))
        g_hash_table_insert(catalog->by_id, test->id, test);
}

void catalog_add(Catalog *catalog, HostMode mode, Test *test)
{
    if (catalog->framework->rename != NULL && catalog->reflection != NULL)
        catalog->framework->rename(catalog, test);
    if (mode == HOST_MODE_METHODS) {
        g_autofree char *key = test_method_key(test);
        list_add(catalog->method_ids, key, g_steal_pointer(&test->id), g_free);
        test_free(test);
        return;
    }
    if (catalog->found_again != NULL)
        g_ptr_array_add(catalog->found_again, test);
    else
        enter(catalog, test);
}

void catalog_restore(Catalog *catalog, GPtrArray *tests)
{
    for (size_t i = 0; i < tests->len; i++)
        enter(catalog, g_steal_pointer(&tests->pdata[i]));
    catalog->found_again = g_ptr_array_new_with_free_func((GDestroyNotify)test_free);
}

void catalog_confirm(Catalog *catalog)
{
    g_autoptr(GPtrArray) found = g_steal_pointer(&catalog->found_again);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (EACH(Test, test, found)) {
        g_hash_table_insert(by_id, test->id, test);
        g_hash_table_insert(by_name, test->name, test);
    }
    for (EACH(Test, test, catalog->tests)) {
        const Test *same = g_hash_table_lookup(by_id, test->id);
        same = same != NULL ? same : g_hash_table_lookup(by_name, test->name);
        test->is_unconfirmed = same == NULL;
        test->wire = same != NULL ? g_strdup(same->wire) : NULL;
    }
}

GPtrArray *catalog_tests_under(const Catalog *catalog, const Attribute *attribute)
{
    g_autofree char *name = attribute->type != NULL ? name_of_class(attribute->type->name) : NULL;
    const GPtrArray *tests =
        name != NULL ? g_hash_table_lookup(catalog->by_class, name) : catalog->tests;
    GPtrArray *found = g_ptr_array_new();
    for (EACH(Test, test, tests))
        if (attribute->member == NULL || g_str_equal(attribute->member->name, test->method))
            g_ptr_array_add(found, test);
    return found;
}

Filter *catalog_parse_filter(const Catalog *catalog, const char *text)
{
    g_autofree char *plain = suite_unescape(catalog->suite, text);
    return filter_parse_as(plain, catalog->rules->filter_dialect, NULL);
}

static void note_waits(Catalog *catalog)
{
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        const MetaMember *method = attribute->member;
        if (method == NULL || method->wait_usec == 0)
            continue;
        g_autoptr(GPtrArray) tests = catalog_tests_under(catalog, attribute);
        for (EACH(Test, test, tests))
            test->wait_usec = MAX(test->wait_usec, method->wait_usec);
    }
}

void catalog_complete(Catalog *catalog)
{
    if (catalog->framework->complete != NULL)
        catalog->framework->complete(catalog);
    if (catalog->reflection != NULL)
        note_waits(catalog);
    g_clear_pointer(&catalog->reflection, reflection_free);
}

const GPtrArray *catalog_namesakes(Catalog *catalog, const char *name)
{
    static const GPtrArray none;
    if (catalog->by_name == NULL) {
        catalog->by_name = lists_by_name();
        for (EACH(Test, test, catalog->tests))
            list_add(catalog->by_name, test->name, test, NULL);
    }
    const GPtrArray *found = g_hash_table_lookup(catalog->by_name, name);
    return found != NULL ? found : &none;
}
