#include "drivers/coverage/plan.h"

#include "base/collections.h"
#include "config/collect.h"
#include "project/collectors.h"
#include "project/sdk.h"

#define COVERLET_PACKAGE "coverlet.MTP"
#define MICROSOFT_PACKAGE "Microsoft.Testing.Extensions.CodeCoverage"
#define WITHOUT_SOURCES "--coverlet-exclude-assemblies-without-sources"
#define THRESHOLD "--coverlet-threshold"
#define OUTSIDE_A_LANE                                                                             \
    "would have coverlet rewrite assemblies that are not private to a lane. Copy them to the "     \
    "output folder, and remove that setting"

void coverage_plan_free(CoveragePlan *plan)
{
    g_free(plan->datacollector);
    g_free(plan->collector_folder);
    g_free(plan->report_name);
    g_clear_pointer(&plan->configuration, xml_free);
    g_ptr_array_unref(plan->arguments);
    g_free(plan);
}

static bool project_has(const Suite *suite, const char *option)
{
    return suite->coverage_arguments != NULL &&
           g_strv_contains((const char *const *)suite->coverage_arguments, option);
}

bool coverage_is_configured(const Suite *suite, const XmlNode *settings)
{
    bool is_enabled;
    collect_find(settings, &is_enabled);
    return suite->protocol == PROTOCOL_VSTEST
               ? is_enabled || suite->collect != NULL || collect_has_microsoft(settings)
               : project_has(suite, "--coverage") || project_has(suite, "--coverlet");
}

/* The runsettings' configuration, with that of --collect, or else of VSTestCollect, over it. */
static XmlNode *configuration_of(const Suite *suite, const XmlNode *settings,
                                 const CoverageOptions *options, GError **error)
{
    if (suite->protocol == PROTOCOL_VSTEST && collect_has_microsoft(settings))
        return fail_null(
            error, EXIT_USAGE,
            "lanes cannot run the collector \"Code Coverage\" of the runsettings. Give it "
            "enabled=\"false\", and collect \"" COLLECTOR_NAME "\" with coverlet.collector");
    bool is_enabled;
    const XmlNode *collector = collect_find(settings, &is_enabled);
    const XmlNode *own = collector != NULL ? xml_find(collector, "Configuration") : NULL;
    g_autoptr(XmlNode) configuration = own != NULL ? xml_copy(own) : xml_new("Configuration");
    g_autoptr(XmlNode) projects = NULL;
    if (suite->collect != NULL && !options->is_asked &&
        (projects = collect_parse(suite->collect, NULL)) == NULL)
        return fail_null(error, EXIT_USAGE,
                         "VSTestCollect has to be \"" COLLECTOR_NAME
                         "\", with coverlet's settings after %%3B: lanes runs no other collector");
    const XmlNode *over = options->is_asked ? options->configuration : projects;
    for (EACH(const XmlNode, setting, xml_children(over, ""))) {
        g_autofree char *value =
            suite_unescape(options->is_asked ? suite : NULL, setting->text->str);
        xml_set(configuration, setting->name, value);
    }
    g_autofree char *folders = xml_get(configuration, "IncludeDirectory");
    if (folders != NULL)
        return fail_null(error, EXIT_USAGE, "IncludeDirectory " OUTSIDE_A_LANE);
    g_autofree char *formats = xml_get(configuration, "Format");
    if (suite->protocol == PROTOCOL_VSTEST && !collect_check_formats(formats, error)) {
        g_prefix_error(error, "coverlet's Format: ");
        return NULL;
    }
    xml_remove(configuration, "Format");
    /* The next host in the lane needs the files as they were. */
    xml_remove(configuration, "DisableManagedInstrumentationRestore");
    return g_steal_pointer(&configuration);
}

static bool plan_collector(CoveragePlan *plan, const Suite *suite, const Dotnet *dotnet,
                           GError **error)
{
    xml_set(plan->configuration, "Format", "cobertura,json");
    if ((plan->collector_folder = collector_folder(suite)) == NULL)
        return fail(error, EXIT_SETUP, "%s",
                    suite->project != NULL
                        ? "it does not reference the package coverlet.collector"
                        : "coverlet.collector.dll is not beside it. Reference that package, and "
                          "give lanes the project or what `dotnet publish` makes of it");
    return (plan->datacollector = sdk_newest_file(dotnet, "datacollector.dll")) != NULL ||
           fail(error, EXIT_SETUP, "coverlet.collector needs the .NET SDK, and %s has none",
                dotnet->root);
}

/* `value` is NULL where the word is the option itself. */
static bool take_word(CoveragePlan *plan, const char *option, const char *value,
                      GPtrArray *warnings, GError **error)
{
    const char *prefix = plan->tool == COVERAGE_COVERLET ? "--coverlet-" : "--coverage-";
    if (g_str_equal(option, "--coverlet-include-directory"))
        return fail(error, EXIT_USAGE, "%s " OUTSIDE_A_LANE, option);
    if (g_str_has_suffix(option, "-output-format"))
        return collect_check_formats(value, error);
    if (g_str_has_prefix(option, THRESHOLD) && plan->tool == COVERAGE_MICROSOFT)
        return fail(error, EXIT_USAGE, "%s needs --coverlet and the package " COVERLET_PACKAGE,
                    option);
    if (g_str_has_prefix(option, THRESHOLD))
        return value == NULL ||
               threshold_set(&plan->threshold, option + strlen(THRESHOLD), value, error);
    if (strstr(option, "threshold") != NULL)
        return fail(error, EXIT_USAGE, "%s is not supported; " THRESHOLD " is", option);
    if (g_str_equal(option, "--coverage-output") || g_str_equal(option, "--coverlet-file-prefix")) {
        g_free(plan->report_name);
        plan->report_name = g_strconcat(
            value, g_str_has_suffix(option, "-prefix") ? ".coverage.cobertura.xml" : NULL, NULL);
    } else if (plan->tool != COVERAGE_COLLECTOR && g_str_has_prefix(option, prefix)) {
        g_ptr_array_add(plan->arguments, g_strdup(value != NULL ? value : option));
    } else if (value == NULL) {
        g_ptr_array_add(warnings, g_strconcat(option, " is for another coverage tool", NULL));
    }
    return true;
}

/* Of options and their values, takes those that belong to the plan's tool. */
static bool take_arguments(CoveragePlan *plan, char *const *words, size_t count,
                           GPtrArray *warnings, GError **error)
{
    const char *option = "";
    for (size_t i = 0; i < count; i++) {
        bool is_option = g_str_has_prefix(words[i], "--");
        option = is_option ? words[i] : option;
        if (!g_str_equal(option, "--coverlet") && !g_str_equal(option, "--coverage") &&
            !take_word(plan, option, is_option ? NULL : words[i], warnings, error))
            return false;
    }
    return true;
}

static bool is_given(const Suite *suite, const CoverageOptions *options, const char *option)
{
    return project_has(suite, option) ||
           g_ptr_array_find_with_equal_func((GPtrArray *)options->arguments, option, g_str_equal,
                                            NULL);
}

/* The extension reads these itself, and an option wins over each. */
static bool take_file_settings(CoveragePlan *plan, const Suite *suite,
                               const CoverageOptions *options, GError **error)
{
    static const char *const settings[][2] = {{"IncludeDirectory", "--coverlet-include-directory"},
                                              {"Format", "--coverlet-output-format"},
                                              {"Threshold", THRESHOLD},
                                              {"ThresholdType", THRESHOLD "-type"},
                                              {"ThresholdStat", THRESHOLD "-stat"}};
    for (size_t i = 0; plan->tool == COVERAGE_COVERLET && i < G_N_ELEMENTS(settings); i++) {
        const char *name = settings[i][0], *option = settings[i][1];
        g_autofree char *value = coverlet_file_setting(suite, name);
        if (value == NULL || (g_str_has_prefix(option, THRESHOLD) && !suite_has_thresholds(suite)))
            continue;
        /* A host would hold its own share of the tests to it. */
        if (g_str_equal(option, THRESHOLD)) {
            g_ptr_array_add(plan->arguments, g_strdup(THRESHOLD));
            g_ptr_array_add(plan->arguments, g_strdup("0"));
        }
        if (!is_given(suite, options, option) && !take_word(plan, option, value, NULL, error))
            return fail_prefix(error, "%s in coverlet's settings file: ", name);
    }
    return true;
}

/* "ExcludeByFile" is --coverlet-exclude-by-file. */
static void translate(CoveragePlan *plan, const XmlNode *setting, GPtrArray *warnings)
{
    static const char *const known[] = {"--coverlet-include",
                                        "--coverlet-exclude",
                                        "--coverlet-exclude-by-file",
                                        "--coverlet-exclude-by-attribute",
                                        "--coverlet-single-hit",
                                        "--coverlet-include-test-assembly",
                                        "--coverlet-skip-auto-props",
                                        "--coverlet-does-not-return-attribute",
                                        WITHOUT_SOURCES,
                                        NULL};
    g_autoptr(GString) option = g_string_new("--coverlet");
    for (const char *at = setting->name; *at != '\0'; at++)
        g_string_append_printf(option, "%s%c", g_ascii_isupper(*at) ? "-" : "",
                               g_ascii_tolower(*at));
    g_auto(GStrv) values = g_strsplit(setting->text->str, ",", -1);
    if (plan->tool != COVERAGE_COVERLET || !g_strv_contains(known, option->str)) {
        g_ptr_array_add(warnings,
                        g_strconcat("coverlet's ", setting->name, " does not apply", NULL));
        return;
    }
    for (char **value = values; *value != NULL; value++) {
        if (*g_strstrip(*value) == '\0' || g_ascii_strcasecmp(*value, "false") == 0)
            continue;
        g_ptr_array_add(plan->arguments, g_strdup(option->str));
        if (g_ascii_strcasecmp(*value, "true") != 0)
            g_ptr_array_add(plan->arguments, g_strdup(*value));
    }
}

static bool plan_extension(CoveragePlan *plan, const Suite *suite, const CoverageOptions *options,
                           GPtrArray *warnings, GError **error)
{
    bool has_coverlet = suite_has_extension(suite, COVERLET_PACKAGE);
    bool has_microsoft = suite_has_extension(suite, MICROSOFT_PACKAGE);
    if (!has_coverlet && !has_microsoft)
        return fail(error,
                    options->is_asked && !options->coverlet && !options->microsoft ? EXIT_SETUP
                                                                                   : EXIT_USAGE,
                    "it references neither " COVERLET_PACKAGE " nor " MICROSOFT_PACKAGE);
    bool wants_microsoft =
        !options->coverlet && (options->microsoft || project_has(suite, "--coverage"));
    plan->tool = has_microsoft && (wants_microsoft || !has_coverlet) ? COVERAGE_MICROSOFT
                                                                     : COVERAGE_COVERLET;
    for (EACH(const XmlNode, setting, plan->configuration->children))
        translate(plan, setting, warnings);
    return suite->coverage_arguments == NULL ||
           take_arguments(plan, suite->coverage_arguments, g_strv_length(suite->coverage_arguments),
                          warnings, error);
}

/* Given a filter, the extension no longer leaves out the packages that a project references. The
 * collector, for which the filter was written, leaves them out for having no sources. */
static void keep_packages_out(CoveragePlan *plan)
{
    g_autofree char *filter = xml_get(plan->configuration, "Exclude");
    if (plan->tool != COVERAGE_COVERLET || filter == NULL ||
        g_ptr_array_find_with_equal_func(plan->arguments, WITHOUT_SOURCES, g_str_equal, NULL))
        return;
    g_ptr_array_add(plan->arguments, g_strdup(WITHOUT_SOURCES));
    g_ptr_array_add(plan->arguments, g_strdup("MissingAll"));
}

CoveragePlan *coverage_plan_new(const Suite *suite, const XmlNode *settings, const Dotnet *dotnet,
                                const CoverageOptions *options, GPtrArray *warnings, GError **error)
{
    g_autoptr(CoveragePlan) plan =
        NEW(CoveragePlan, .configuration = configuration_of(suite, settings, options, error),
            .arguments = g_ptr_array_new_with_free_func(g_free));
    bool is_planned = plan->configuration != NULL &&
                      (suite->protocol == PROTOCOL_VSTEST
                           ? plan_collector(plan, suite, dotnet, error)
                           : plan_extension(plan, suite, options, warnings, error)) &&
                      take_arguments(plan, (char **)options->arguments->pdata,
                                     options->arguments->len, warnings, error) &&
                      take_file_settings(plan, suite, options, error);
    if (!is_planned)
        return NULL;
    keep_packages_out(plan);
    return g_steal_pointer(&plan);
}

CoveragePlan *coverage_plan_for_msbuild(void)
{
    return NEW(CoveragePlan, COVERAGE_MSBUILD, .arguments = g_ptr_array_new());
}
