#include "drivers/settings/run_configuration.h"

#include "base/collections.h"
#include "base/files.h"
#include "drivers/settings/outputs.h"
#include "formats/runsettings.h"
#include "formats/setting_value.h"
#include "project/dotnet.h"
#include "project/paths.h"

#define BLAME_HANG_USEC G_TIME_SPAN_HOUR
/* Coverage has its own plan. */
#define COVERAGE_COLLECTORS "code ?coverage|coverlet"
#define WINDOWS_COLLECTORS                                                                         \
    "event ?log|video|screen and voice|system ?info|test ?impact|intellitrace|trace ?debugger"

static bool mentions(const char *name, const char *pattern)
{
    return g_regex_match_simple(pattern, name, G_REGEX_CASELESS, 0);
}

static bool read_gates(const XmlNode *settings, SuiteGates *gates, GError **error)
{
    g_autofree char *empty = xml_get(settings, "RunConfiguration/TreatNoTestsAsError");
    if (text_is_word(empty, "true"))
        gates->empty_source = g_strdup("TreatNoTestsAsError");
    else if (empty != NULL && !text_is_word(empty, "false"))
        return fail(error, EXIT_USAGE, "TreatNoTestsAsError needs true or false");

    g_autofree char *limit = xml_get(settings, "RunConfiguration/TestSessionTimeout");
    if (limit != NULL && limit[strspn(limit, G_CSET_DIGITS)] != '\0')
        return fail(error, EXIT_USAGE, "TestSessionTimeout needs a number of milliseconds");
    gates->time_limit_usec = MAX(value_usec(limit), 0);
    if (gates->time_limit_usec > 0)
        gates->time_source = g_strdup("TestSessionTimeout");
    return true;
}

static bool check_host(const XmlNode *settings, const char *dotnet, GError **error)
{
    g_autofree char *platform = xml_get(settings, "RunConfiguration/TargetPlatform");
    const char *own = dotnet_architecture();
    if (platform != NULL && !text_is_word(platform, own) &&
        !mentions(platform, "^(AnyCPU|Default)$"))
        return fail(error, EXIT_USAGE,
                    "TargetPlatform asks for another processor than this machine's %s. Remove it",
                    own);
    g_autofree char *program = xml_get(settings, "RunConfiguration/DotNetHostPath");
    g_autofree char *wanted = path_resolve(program != NULL ? program : dotnet);
    g_autofree char *used = path_resolve(dotnet);
    return strcmp(wanted, used) == 0 ||
           fail(error, EXIT_USAGE,
                "DotNetHostPath names another dotnet than %s. Remove it, and put that one first "
                "in PATH",
                dotnet);
}

static bool has_adapter(const Suite *suite, const char *name)
{
    for (char **path = suite->adapters; *path != NULL; path++)
        if (strcmp(strrchr(*path, '/') + 1, name) == 0)
            return true;
    return false;
}

/* An adapter from elsewhere would find tests that the suite's own does not. */
static bool check_adapter_folder(const Suite *suite, const char *folder, int depth, GError **error)
{
    g_auto(GStrv) names = folder_names(folder);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (path_has_suffix(*name, "TestAdapter.dll") && !has_adapter(suite, *name))
            return fail(
                error, EXIT_USAGE,
                "lanes cannot load %s from TestAdaptersPaths. Reference that adapter's "
                "package from the test project, or name its folder in VSTestTestAdapterPath",
                *name);
        if (depth > 0 && !g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
            !check_adapter_folder(suite, path, depth - 1, error))
            return false;
    }
    return true;
}

static bool check_adapters(const XmlNode *settings, const Suite *suite, GError **error)
{
    enum {
        DEPTH = 8
    };
    g_autofree char *list = xml_get(settings, "RunConfiguration/TestAdaptersPaths");
    g_auto(GStrv) paths = g_strsplit(list != NULL ? list : "", ";", -1);
    g_autofree char *base = suite->project != NULL ? g_path_get_dirname(suite->project) : NULL;
    for (char **path = paths; *path != NULL; path++) {
        g_autofree char *folder = runsettings_path(g_strstrip(*path), base);
        if (**path != '\0' && !check_adapter_folder(suite, folder, DEPTH, error))
            return false;
    }
    return true;
}

/* lanes always names the test that crashed or hung, and prints its stacks. */
static bool read_blame(Catalog *catalog, const XmlNode *collector, GError **error)
{
    const XmlNode *crash = xml_find(collector, "Configuration/CollectDump");
    if (crash != NULL)
        catalog->given->crash_dump.type = dump_type_number(xml_attribute(crash, "DumpType"));
    const XmlNode *hang = xml_find(collector, "Configuration/CollectDumpOnTestSessionHang");
    if (hang == NULL)
        return true;
    const char *type = xml_attribute(hang, "HangDumpType");
    catalog->given->hang_dump.type =
        dump_type_number(type != NULL ? type : xml_attribute(hang, "DumpType"));
    const char *limit = xml_attribute(hang, "TestTimeout");
    catalog->rules->gates.hang_limit_usec = limit != NULL ? value_usec(limit) : BLAME_HANG_USEC;
    return catalog->rules->gates.hang_limit_usec >= 0 ||
           fail(error, EXIT_USAGE, "blame's TestTimeout needs a time, such as 90s or 5min");
}

static bool read_collectors(Catalog *catalog, const char *section, const char *list, GError **error)
{
    g_autoptr(GPtrArray) collectors = runsettings_extensions(catalog->settings, section, list);
    for (size_t i = 0; i < collectors->len; i++) {
        /* Settings after `--` make one with no name, for the collector of --collect. */
        if (((const XmlNode *)collectors->pdata[i])->attributes->len == 0)
            continue;
        const char *name = runsettings_extension_name(collectors->pdata[i]);
        if (mentions(name, "^blame$|/blame/")) {
            if (!read_blame(catalog, collectors->pdata[i], error))
                return false;
        } else if (!mentions(name, COVERAGE_COLLECTORS "|" WINDOWS_COLLECTORS)) {
            return fail(error, EXIT_USAGE,
                        "lanes cannot run the data collector \"%s\". Give it enabled=\"false\" in "
                        "the runsettings",
                        name);
        }
    }
    return true;
}

static const char *logger_name(const XmlNode *logger)
{
    static const char *const uris[][2] = {{"/TrxLogger/", "trx"},
                                          {"/HtmlLogger/", "html"},
                                          {"/JUnit(Xml)?Logger/", "junit"},
                                          {"/NUnit(Xml)?Logger/", "nunit"},
                                          {"/XUnit(Xml)?Logger/", "xunit"},
                                          {"/ConsoleLogger/", "console"},
                                          {"/Blame/", "blame"}};
    const char *name = runsettings_extension_name(logger);
    for (size_t i = 0; i < G_N_ELEMENTS(uris); i++)
        if (mentions(name, uris[i][0]))
            return uris[i][1];
    return name;
}

static void read_loggers(const XmlNode *settings, Suite *suite)
{
    g_autoptr(GPtrArray) loggers = runsettings_extensions(settings, "LoggerRunSettings", "Loggers");
    for (EACH(const XmlNode, logger, loggers)) {
        if (text_is_word(logger_name(logger), "blame"))
            continue;
        GString *text = g_string_new(logger_name(logger));
        const XmlNode *options = xml_child_any_case(logger, "Configuration");
        for (EACH(const XmlNode, option, xml_children(options, ""))) {
            g_autofree char *value = xml_get(option, "");
            if (value != NULL)
                g_string_append_printf(text, ";%s=%s", option->name, value);
        }
        suite_add_logger(suite, g_string_free(text, false));
    }
}

bool run_configuration_apply(Catalog *catalog, Suite *suite, const char *dotnet, GError **error)
{
    const XmlNode *settings = catalog->settings;
    g_autofree char *results = xml_get(settings, "RunConfiguration/ResultsDirectory");
    if (results != NULL && suite->results_folder == NULL)
        suite->results_folder = runsettings_path(results, NULL);
    read_loggers(settings, suite);
    return read_gates(settings, &catalog->rules->gates, error) &&
           check_host(settings, dotnet, error) && check_adapters(settings, suite, error) &&
           read_collectors(catalog, "DataCollectionRunSettings", "DataCollectors", error) &&
           read_collectors(catalog, "InProcDataCollectionRunSettings", "InProcDataCollectors",
                           error);
}
