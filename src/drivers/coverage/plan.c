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
    for (CollectorKind kind = 0; kind < COLLECTOR_KINDS; kind++)
        g_free(plan->folders[kind]);
    g_free(plan->report_name);
    collectors_clear(&plan->collectors);
    g_ptr_array_unref(plan->arguments);
    g_free(plan);
}

static bool project_has(const Suite *suite, const char *option)
{
    return suite->coverage_arguments != NULL &&
           g_strv_contains((const char *const *)suite->coverage_arguments, option);
}

static bool is_enabled(const XmlNode *settings, CollectorKind kind)
{
    bool is_on;
    collect_find(settings, kind, &is_on);
    return is_on;
}

bool coverage_is_configured(const Suite *suite, const XmlNode *settings)
{
    return suite->protocol == PROTOCOL_VSTEST
               ? is_enabled(settings, COLLECTOR_COVERLET) ||
                     is_enabled(settings, COLLECTOR_MICROSOFT) || suite->collect != NULL
               : project_has(suite, "--coverage") || project_has(suite, "--coverlet");
}

static void overlay(XmlNode *configuration, const XmlNode *over, const Suite *escaped_for)
{
    for (EACH(const XmlNode, setting, xml_children(over, ""))) {
        g_autofree char *value = suite_unescape(escaped_for, setting->text->str);
        if (setting->children->len > 0)
            overlay(xml_ensure(configuration, setting->name), setting, escaped_for);
        else
            xml_set(configuration, setting->name, value);
    }
}

/* Each collector gets the runsettings' configuration, with that of --collect, or else of
 * VSTestCollect, over it. coverlet's is the one to use when nothing names Microsoft's. */
static bool configure(CoveragePlan *plan, const Suite *suite, const XmlNode *settings,
                      const CoverageOptions *options, GError **error)
{
    g_auto(Collectors) projects = {0};
    if (!options->is_asked && !collectors_add(&projects, suite->collect, NULL))
        return fail(error, EXIT_USAGE,
                    "VSTestCollect has to be \"%s\" or \"%s\", with their settings after %%3B: "
                    "lanes runs no other collector",
                    collector_names[0], collector_names[1]);
    const Collectors *asked = options->is_asked ? options->collectors : &projects;
    for (CollectorKind kind = COLLECTOR_KINDS; kind-- > 0;) {
        bool is_on;
        const XmlNode *collector = collect_find(settings, kind, &is_on);
        bool is_default = kind == COLLECTOR_COVERLET &&
                          plan->collectors.configurations[COLLECTOR_MICROSOFT] == NULL;
        if (!is_on && asked->configurations[kind] == NULL && !is_default)
            continue;
        const XmlNode *own = collector != NULL ? xml_find(collector, "Configuration") : NULL;
        plan->collectors.configurations[kind] =
            own != NULL ? xml_copy(own) : xml_new("Configuration");
        overlay(plan->collectors.configurations[kind], asked->configurations[kind],
                options->is_asked ? suite : NULL);
    }
    return true;
}

/* Takes what concerns the report, which is of all hosts, out of a collector's configuration. */
static bool take_report_settings(CoveragePlan *plan, CollectorKind kind, GError **error)
{
    XmlNode *configuration = plan->collectors.configurations[kind];
    if (configuration == NULL)
        return true;
    g_autofree char *folders = xml_get(configuration, "IncludeDirectory"),
                    *formats = xml_get(configuration, "Format");
    if (folders != NULL)
        return fail(error, EXIT_USAGE, "IncludeDirectory " OUTSIDE_A_LANE);
    if (!collect_parse_formats(formats, &plan->formats, error))
        return fail_prefix(error, "the Format of \"%s\": ", collector_names[kind]);
    if (kind == COLLECTOR_MICROSOFT) {
        plan->has_microsoft_format = formats != NULL;
        plan->report_name = xml_get(configuration, "CoverageFileName");
    }
    /* The next host in the lane needs the files as they were. */
    for (const char *const *name =
             WORDS("Format", "CoverageFileName", "DisableManagedInstrumentationRestore");
         *name != NULL; name++)
        xml_remove(configuration, *name);
    return true;
}

static bool plan_collectors(CoveragePlan *plan, const Suite *suite, const Dotnet *dotnet,
                            GPtrArray *warnings, GError **error)
{
    static const char *const packages[] = {"coverlet.collector", "Microsoft.CodeCoverage"};
    g_autoptr(GError) lacking = NULL;
    for (CollectorKind kind = 0; kind < COLLECTOR_KINDS; kind++) {
        if (plan->collectors.configurations[kind] == NULL)
            continue;
        plan->folders[kind] = kind == COLLECTOR_COVERLET ? collector_folder(suite)
                                                         : microsoft_collector_folder(suite);
        if (plan->folders[kind] == NULL && lacking == NULL)
            fail(&lacking, EXIT_SETUP,
                 suite->project != NULL ? "it does not reference the package %s"
                                        : "%s is not beside it. Reference that package, and give "
                                          "lanes the project or what `dotnet publish` makes of it",
                 packages[kind]);
    }
    if (plan->folders[COLLECTOR_COVERLET] == NULL && plan->folders[COLLECTOR_MICROSOFT] == NULL)
        return fail(error, EXIT_SETUP, "%s", lacking->message);
    if (lacking != NULL)
        g_ptr_array_add(warnings, g_strdup(lacking->message));
    return (plan->datacollector = sdk_newest_file(dotnet, "datacollector.dll")) != NULL ||
           fail(error, EXIT_SETUP, "a data collector needs the .NET SDK, and %s has none",
                dotnet->root);
}

/* `value` is NULL where the word is the option itself. */
static bool take_word(CoveragePlan *plan, const char *option, const char *value,
                      GPtrArray *warnings, GError **error)
{
    const char *prefix = plan->tool == COVERAGE_COVERLET ? "--coverlet-" : "--coverage-";
    if (g_str_equal(option, "--coverlet-include-directory"))
        return fail(error, EXIT_USAGE, "%s " OUTSIDE_A_LANE, option);
    plan->has_microsoft_format |= g_str_equal(option, "--coverage-output-format");
    if (g_str_has_suffix(option, "-output-format"))
        return collect_parse_formats(value, &plan->formats, error);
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
        !options->coverlet &&
        (options->microsoft || options->collectors->configurations[COLLECTOR_MICROSOFT] != NULL ||
         project_has(suite, "--coverage"));
    plan->tool = has_microsoft && (wants_microsoft || !has_coverlet) ? COVERAGE_MICROSOFT
                                                                     : COVERAGE_COVERLET;
    if (plan->tool == COVERAGE_MICROSOFT)
        plan->folders[COLLECTOR_MICROSOFT] = g_strdup(suite->folder);
    else if (has_microsoft && options->microsoft)
        g_ptr_array_add(warnings,
                        g_strdup("with --coverlet, only coverlet measures it, so Microsoft's "
                                 "formats leave it out. Drop --coverlet to get those"));
    for (EACH(const XmlNode, setting,
              xml_children(plan->collectors.configurations[COLLECTOR_COVERLET], "")))
        translate(plan, setting, warnings);
    return suite->coverage_arguments == NULL ||
           take_arguments(plan, suite->coverage_arguments, g_strv_length(suite->coverage_arguments),
                          warnings, error);
}

/* Given a filter, the extension no longer leaves out the packages that a project references. The
 * collector, for which the filter was written, leaves them out for having no sources. */
static void keep_packages_out(CoveragePlan *plan)
{
    g_autofree char *filter =
        xml_get(plan->collectors.configurations[COLLECTOR_COVERLET], "Exclude");
    if (plan->tool != COVERAGE_COVERLET || filter == NULL ||
        g_ptr_array_find_with_equal_func(plan->arguments, WITHOUT_SOURCES, g_str_equal, NULL))
        return;
    g_ptr_array_add(plan->arguments, g_strdup(WITHOUT_SOURCES));
    g_ptr_array_add(plan->arguments, g_strdup("MissingAll"));
}

/* The tool's own default is binary, which a name for the Cobertura report rules out. A suite that
 * has the tool only in the place of coverlet is asked for Cobertura. */
static void settle_microsoft_format(CoveragePlan *plan, const Suite *suite,
                                    const CoverageOptions *options)
{
    bool is_named = options->microsoft || project_has(suite, "--coverage") ||
                    plan->collectors.configurations[COLLECTOR_MICROSOFT] != NULL;
    bool names_cobertura = options->names_cobertura ||
                           (plan->tool == COVERAGE_MICROSOFT && plan->report_name != NULL &&
                            !g_str_has_suffix(plan->report_name, ".coverage"));
    if (plan->folders[COLLECTOR_MICROSOFT] == NULL)
        plan->formats &= ~(COVERAGE_BINARY | COVERAGE_XML);
    else if (!plan->has_microsoft_format && is_named && !names_cobertura)
        plan->formats |= COVERAGE_BINARY;
}

CoveragePlan *coverage_plan_new(const Suite *suite, const XmlNode *settings, const Dotnet *dotnet,
                                const CoverageOptions *options, GPtrArray *warnings, GError **error)
{
    g_autoptr(CoveragePlan) plan =
        NEW(CoveragePlan, .arguments = g_ptr_array_new_with_free_func(g_free));
    bool is_planned = configure(plan, suite, settings, options, error) &&
                      take_report_settings(plan, COLLECTOR_COVERLET, error) &&
                      take_report_settings(plan, COLLECTOR_MICROSOFT, error) &&
                      (suite->protocol == PROTOCOL_VSTEST
                           ? plan_collectors(plan, suite, dotnet, warnings, error)
                           : plan_extension(plan, suite, options, warnings, error)) &&
                      take_arguments(plan, (char **)options->arguments->pdata,
                                     options->arguments->len, warnings, error) &&
                      take_file_settings(plan, suite, options, error);
    if (!is_planned)
        return NULL;
    keep_packages_out(plan);
    settle_microsoft_format(plan, suite, options);
    return g_steal_pointer(&plan);
}

CoveragePlan *coverage_plan_for_msbuild(void)
{
    return NEW(CoveragePlan, COVERAGE_MSBUILD, .arguments = g_ptr_array_new());
}
