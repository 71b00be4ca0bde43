#include "drivers/coverage_plan.h"

#include "config/collect.h"
#include "project/collectors.h"
#include "project/sdk.h"

#define COVERLET_PACKAGE "coverlet.MTP"
#define MICROSOFT_PACKAGE "Microsoft.Testing.Extensions.CodeCoverage"
#define WITHOUT_SOURCES "--coverlet-exclude-assemblies-without-sources"
#define OUTSIDE_A_LANE                                                                             \
    "would have coverlet rewrite assemblies that are not private to a lane. Copy them to the "     \
    "output folder instead"

void coverage_plan_free(CoveragePlan *plan)
{
    g_free(plan->datacollector);
    g_free(plan->collector_folder);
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
               ? is_enabled || suite->collect != NULL
               : project_has(suite, "--coverage") || project_has(suite, "--coverlet");
}

static void check_formats(const char *formats, GPtrArray *warnings)
{
    g_autoptr(GError) error = NULL;
    if (!collect_check_formats(formats, &error))
        g_ptr_array_add(warnings, g_strdup(error->message));
}

/* The runsettings' configuration, with that of --collect, or else of VSTestCollect, over it. */
static XmlNode *configuration_of(const Suite *suite, const XmlNode *settings,
                                 const CoverageWish *wish, GPtrArray *warnings, GError **error)
{
    bool is_enabled;
    const XmlNode *collector = collect_find(settings, &is_enabled);
    const XmlNode *own = collector != NULL ? xml_find(collector, "Configuration") : NULL;
    g_autoptr(XmlNode) configuration = own != NULL ? xml_copy(own) : xml_new("Configuration");
    g_autoptr(XmlNode) projects = NULL;
    if (suite->collect != NULL && !wish->is_asked &&
        (projects = collect_parse(suite->collect, error)) == NULL) {
        g_prefix_error(error, "VSTestCollect: ");
        return NULL;
    }
    const XmlNode *over = wish->is_asked ? wish->configuration : projects;
    for (size_t i = 0; over != NULL && i < over->children->len; i++) {
        const XmlNode *setting = over->children->pdata[i];
        xml_set(configuration, setting->name, setting->text->str);
    }
    g_autofree char *folders = xml_get(configuration, "IncludeDirectory");
    if (folders != NULL) {
        fail(error, EXIT_USAGE, "IncludeDirectory " OUTSIDE_A_LANE);
        return NULL;
    }
    g_autofree char *formats = xml_get(configuration, "Format");
    check_formats(formats, warnings);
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

/* Of an option and its values, takes those that belong to the plan's tool. */
static bool take_arguments(CoveragePlan *plan, char *const *words, size_t count,
                           GPtrArray *warnings, GError **error)
{
    const char *prefix = plan->tool == COVERAGE_COVERLET ? "--coverlet-" : "--coverage-";
    const char *option = "";
    for (size_t i = 0; i < count; i++) {
        bool is_option = g_str_has_prefix(words[i], "--");
        option = is_option ? words[i] : option;
        if (g_str_equal(option, "--coverlet") || g_str_equal(option, "--coverage"))
            continue;
        if (g_str_equal(option, "--coverlet-include-directory"))
            return fail(error, EXIT_USAGE, "%s " OUTSIDE_A_LANE, option);
        /* Each host would hold its own share of the tests to a threshold. */
        bool applies = plan->tool != COVERAGE_COLLECTOR && g_str_has_prefix(option, prefix) &&
                       !g_str_has_prefix(option, "--coverlet-threshold") &&
                       !g_str_has_suffix(option, "-output") &&
                       !g_str_has_suffix(option, "-file-prefix");
        if (g_str_has_suffix(option, "-output-format"))
            check_formats(is_option ? NULL : words[i], warnings);
        else if (applies)
            g_ptr_array_add(plan->arguments, g_strdup(words[i]));
        else if (is_option)
            g_ptr_array_add(warnings, g_strconcat(option, " does not apply", NULL));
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

static bool plan_extension(CoveragePlan *plan, const Suite *suite, const CoverageWish *wish,
                           GPtrArray *warnings, GError **error)
{
    bool has_coverlet = suite_has_extension(suite, COVERLET_PACKAGE);
    bool has_microsoft = suite_has_extension(suite, MICROSOFT_PACKAGE);
    if (!has_coverlet && !has_microsoft)
        return fail(error, EXIT_SETUP,
                    "it references neither " COVERLET_PACKAGE " nor " MICROSOFT_PACKAGE);
    bool wants_microsoft = !wish->coverlet && (wish->microsoft || project_has(suite, "--coverage"));
    plan->tool = has_microsoft && (wants_microsoft || !has_coverlet) ? COVERAGE_MICROSOFT
                                                                     : COVERAGE_COVERLET;
    for (size_t i = 0; i < plan->configuration->children->len; i++)
        translate(plan, plan->configuration->children->pdata[i], warnings);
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
                                const CoverageWish *wish, GPtrArray *warnings, GError **error)
{
    g_autoptr(CoveragePlan) plan = g_new(CoveragePlan, 1);
    *plan =
        (CoveragePlan){.configuration = configuration_of(suite, settings, wish, warnings, error),
                       .arguments = g_ptr_array_new_with_free_func(g_free)};
    bool is_planned =
        plan->configuration != NULL &&
        (suite->protocol == PROTOCOL_VSTEST ? plan_collector(plan, suite, dotnet, error)
                                            : plan_extension(plan, suite, wish, warnings, error)) &&
        take_arguments(plan, (char **)wish->arguments->pdata, wish->arguments->len, warnings,
                       error);
    if (!is_planned)
        return NULL;
    keep_packages_out(plan);
    return g_steal_pointer(&plan);
}
