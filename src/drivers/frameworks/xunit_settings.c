#include "drivers/frameworks/xunit_settings.h"

#include "base/collections.h"
#include "drivers/frameworks/shared.h"
#include "formats/saved_text.h"
#include "formats/setting_value.h"

typedef enum {
    PARALLEL_NONE,
    PARALLEL_COLLECTIONS,
    PARALLEL_ALL = 255,
} ParallelMode;

enum {
    COLLECTION_PER_ASSEMBLY = 0,
    UNLIMITED_THREADS = 1024,
};

/* xUnit passes over a file that is not strict JSON. */
static json_t *read_strictly(const char *path)
{
    g_autofree char *bytes = NULL;
    size_t length;
    if (!g_file_get_contents(path, &bytes, &length, NULL))
        return NULL;
    g_autofree char *text = saved_text_decode(bytes, length);
    return json_parse(text, strlen(text), NULL);
}

static char *runner_file_text(const Catalog *catalog, const char *key)
{
    const Suite *suite = catalog->suite;
    g_autofree char *named = given_value(catalog->given, "xunit-config-filename");
    g_autofree char *own = g_strconcat(suite->folder, "/", suite->name, ".xunit.runner.json", NULL);
    g_autofree char *common = g_build_filename(suite->folder, "xunit.runner.json", NULL);
    g_autoptr(json_t) file = read_strictly(named != NULL ? named : own);
    if (file == NULL && named == NULL)
        file = read_strictly(common);
    return json_scalar_text(json_find_any_case(file, key));
}

/* What wins over xunit.runner.json: the runsettings on VSTest; an option, and then testconfig.json,
 * on MTP. `key` is spelled as in the runsettings, and `option` may be NULL. */
static char *overriding_text(const Catalog *catalog, const char *key, const char *option)
{
    g_autofree char *path = g_strconcat("xUnit/", key, NULL);
    if (catalog->suite->protocol == PROTOCOL_VSTEST)
        return xml_get(catalog->settings, path);
    char *text = option != NULL ? given_value(catalog->given, option) : NULL;
    return text != NULL ? text : given_config_text(catalog->given, path);
}

static char *setting_text(const Catalog *catalog, const char *key, const char *option)
{
    char *text = overriding_text(catalog, key, option);
    return text != NULL ? text : runner_file_text(catalog, key);
}

static bool is_on(const char *text)
{
    return text_is_word(text, "true") || text_is_word(text, "on") || text_is_word(text, "1");
}

static bool stops_on_failure(const Catalog *catalog)
{
    g_autofree char *text = setting_text(catalog, "StopOnFail", "stop-on-fail");
    return is_on(text) && (catalog->suite->protocol == PROTOCOL_MTP ||
                           !framework_older_than(catalog->suite, "2.5"));
}

/* Only an option or a file can ask for it by name, and it then wins over the older switch. */
static char *named_mode(const Catalog *catalog)
{
    if (catalog->suite->protocol == PROTOCOL_VSTEST)
        return runner_file_text(catalog, "ParallelMode");
    return setting_text(catalog, "ParallelMode", "parallel");
}

static ParallelMode read_mode(const Catalog *catalog, ParallelMode of_assembly)
{
    g_autofree char *name = named_mode(catalog);
    if (name != NULL)
        return text_is_word(name, "none")  ? PARALLEL_NONE
               : text_is_word(name, "all") ? PARALLEL_ALL
                                           : PARALLEL_COLLECTIONS;
    if (catalog->suite->protocol == PROTOCOL_VSTEST &&
        framework_setting_is(catalog, DISABLE_PARALLELIZATION, "true"))
        return PARALLEL_NONE;
    g_autofree char *collections = setting_text(catalog, "ParallelizeTestCollections", NULL);
    return collections == NULL  ? of_assembly
           : is_on(collections) ? PARALLEL_COLLECTIONS
                                : PARALLEL_NONE;
}

static int read_threads(const Catalog *catalog, int of_assembly)
{
    g_autofree char *text = setting_text(catalog, "MaxParallelThreads", "max-threads");
    int threads = text_is_word(text, "unlimited") ? -1
                  : text_is_word(text, "default") ? 0
                                                  : value_integer(text, of_assembly);
    if (text != NULL && (g_str_has_suffix(text, "x") || g_str_has_suffix(text, "X"))) {
        double factor = g_ascii_strtod(g_strdelimit(text, ",", '.'), NULL);
        threads = (int)CLAMP(factor * catalog->cores, 1, UNLIMITED_THREADS);
    }
    return threads < 0 ? UNLIMITED_THREADS : threads == 0 ? catalog->cores : threads;
}

bool xunit_settings_make_one_collection(const Attribute *behavior)
{
    return attribute_integer(behavior, NULL, 0, -1) == COLLECTION_PER_ASSEMBLY;
}

static void read_parallelism(Catalog *catalog)
{
    ParallelMode mode = PARALLEL_COLLECTIONS;
    int threads = 0;
    bool has_one_collection = false;
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        if (attribute_is(attribute, "Xunit.v3.ParallelizationAttribute")) {
            mode = (ParallelMode)attribute_integer(attribute, "Mode", -1, mode);
            threads = (int)attribute_integer(attribute, "MaxThreads", -1, threads);
        } else if (attribute_is(attribute, "Xunit.CollectionBehaviorAttribute")) {
            if (attribute_integer(attribute, "DisableTestParallelization", -1, false))
                mode = PARALLEL_NONE;
            threads = (int)attribute_integer(attribute, "MaxParallelThreads", -1, threads);
            has_one_collection = xunit_settings_make_one_collection(attribute);
        }
    }
    g_autofree char *limit = setting_text(catalog, "MaxParallelThreads", "max-threads");
    bool asks_for_one = value_integer(limit, threads) == 1;
    mode = read_mode(catalog, mode);
    catalog->rules->serial |= mode == PARALLEL_NONE || asks_for_one;
    threads = read_threads(catalog, threads);
    catalog->rules->overlaps_classes =
        !catalog->rules->serial && threads > 1 && (mode == PARALLEL_ALL || !has_one_collection);
    if (mode == PARALLEL_ALL)
        catalog->rules->own_threads = threads;
}

static char *explicit_text(const Catalog *catalog)
{
    return overriding_text(catalog, "Explicit", "explicit");
}

void xunit_settings_read(Catalog *catalog)
{
    read_parallelism(catalog);
    if (stops_on_failure(catalog))
        framework_stop_at_failure(catalog, "xUnit's stopOnFail");
    g_autofree char *explicit = explicit_text(catalog);
    if (text_is_word(explicit, "off"))
        catalog->rules->explicit_policy = EXPLICIT_SKIPPED;
    catalog->rules->may_drop_tests = text_is_word(explicit, "only") &&
                                     catalog->suite->protocol == PROTOCOL_MTP &&
                                     framework_older_than(catalog->suite, "4");
}

bool xunit_settings_run_explicit(const Catalog *catalog)
{
    g_autofree char *text = explicit_text(catalog);
    return text_is_word(text, "on") || text_is_word(text, "only");
}

static void configure_vstest(HostSetup *setup)
{
    const Catalog *catalog = setup->catalog;
    int threads = setup->threads;
    if (threads != THREADS_UNTOUCHED)
        xml_set(setup->settings, DISABLE_PARALLELIZATION, threads == 1 ? "True" : "False");
    if (threads == 1 || (threads > 1 && catalog->rules->own_threads <= 1))
        xml_set(setup->settings, "xUnit/ParallelizeTestCollections",
                threads == 1 ? "false" : "true");
    /* One thread would also change the synchronization context, and deadlock tests that block. But
     * nothing else in the runsettings overrides the file's parallelMode. */
    g_autofree char *mode = named_mode(catalog);
    if (threads > 1 || (threads == 1 && mode != NULL && !text_is_word(mode, "none")))
        xml_set(setup->settings, "xUnit/MaxParallelThreads", DECIMAL(threads));
    if (setup->mode == HOST_MODE_EXPLICIT)
        xml_set(setup->settings, "xUnit/Explicit", "on");
    xml_set(setup->settings, "xUnit/StopOnFail", "false");
    xml_set(setup->settings, "xUnit/NoAutoReporters", "true");
    if (catalog->given->shows_live_output)
        xml_set(setup->settings, "xUnit/ShowLiveOutput", "true");
}

void xunit_settings_report_later(const HostSetup *setup, XmlNode *settings)
{
    /* Collections then take their turns in any order, which only a parallel suite is used to. */
    if (setup->threads != 1 || !setup->catalog->rules->overlaps_classes ||
        setup->catalog->rules->own_threads > 1)
        return;
    xml_set(settings, DISABLE_PARALLELIZATION, "False");
    xml_set(settings, "xUnit/ParallelizeTestCollections", "true");
    xml_set(settings, "xUnit/MaxParallelThreads", "1");
    xml_set(settings, "xUnit/ParallelAlgorithm", "conservative");
}

static void configure_mtp(HostSetup *setup)
{
    const Catalog *catalog = setup->catalog;
    int threads = setup->threads;
    if (threads != THREADS_UNTOUCHED)
        host_setup_add_option(setup, "--parallel",
                              threads == 1                      ? "none"
                              : catalog->rules->own_threads > 1 ? "all"
                                                                : "collections");
    if (threads > 1)
        host_setup_add_option(setup, "--max-threads", DECIMAL(threads));
    if (setup->mode == HOST_MODE_EXPLICIT)
        host_setup_add_option(setup, "--explicit", "on");
    g_autofree char *rows = setting_text(catalog, "PreEnumerateTheories", "pre-enumerate-theories");
    bool has_rows = setup->mode != HOST_MODE_METHODS && (rows == NULL || is_on(rows));
    host_setup_add_option(setup, "--pre-enumerate-theories", has_rows ? "on" : "off");
    host_setup_add_option(setup, "--stop-on-fail", "off");
    host_setup_add_option(setup, "--auto-reporters", "off");
    if (catalog->given->shows_live_output)
        host_setup_add_option(setup, "--show-live-output", "on");
}

void xunit_settings_configure(HostSetup *setup)
{
    if (setup->catalog->suite->protocol == PROTOCOL_VSTEST)
        configure_vstest(setup);
    else
        configure_mtp(setup);
}
