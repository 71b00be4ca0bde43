#include "drivers/settings/platform.h"

#include "base/collections.h"
#include "config/loggers.h"
#include "drivers/frameworks/framework.h"
#include "drivers/settings/outputs.h"
#include "formats/filter/filter.h"
#include "formats/runsettings.h"
#include "formats/setting_value.h"

/* The platform's exit codes. */
enum {
    CODE_FAILED = 2,
    CODE_ABORTED = 3,
    CODE_UNUSED = 6,
    CODE_NO_TESTS = 8,
    CODE_TOO_FEW_TESTS = 9,
    CODE_TOO_MANY_FAILURES = 13,
    CODE_LAST = 14,
};

#define FILENAME "-filename"
#define HANG_DUMP_USEC (30 * G_TIME_SPAN_MINUTE)

static const struct {
    const char *pattern, *instead; /* NULL where lanes gives the effect anyway */
} whole_run_options[] = {
    {"report-(gh|azdo)(-.*)?|github-reporter-style"},
    {"crash-.*|hangdump-type-.*|retry-failed-tests-.*"},
    {"report-.*|publish-azdo-.*", "each host would report on its own share of the tests. Remove "
                                  "it; lanes writes TRX, JUnit, NUnit, xUnit, CTRF and HTML"},
    {"list-tests|xunit-list", "use `lanes list`"},
    {"debug", "give it to lanes, before the `--`"},
    {"help|\\?|info|server|client-(host|port)|dotnet-test-.*|exit-on-process-exit",
     "it changes how a host starts. Remove it"},
};

static bool matches(const char *pattern, const char *name)
{
    g_autofree char *whole = g_strdup_printf("^(%s)$", pattern);
    return g_regex_match_simple(whole, name, 0, 0);
}

static void replace(char **text, char *value)
{
    if (value == NULL)
        return;
    g_free(*text);
    *text = value;
}

static void take_filters(Given *given, Suite *suite, XmlNode *settings)
{
    replace(&suite->filter, given_take_value(given, "filter"));
    replace(&suite->tree_filter, given_take_value(given, "treenode-filter"));
    g_autoptr(json_t) ids = given_take_option(given, "filter-uid");
    g_autoptr(GString) filter = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(ids); i++) {
        g_autofree char *term =
            filter_term(FILTER_ID, "=", json_string_value(json_array_get(ids, i)));
        g_string_append_printf(filter, "%s%s", i > 0 ? "|" : "", term);
    }
    if (filter->len == 0)
        return;
    /* That filter holds whatever other is given. */
    g_autofree char *standing = xml_get(settings, "RunConfiguration/TestCaseFilter");
    g_autofree char *both =
        standing != NULL ? g_strdup_printf("(%s)&(%s)", standing, filter->str) : NULL;
    xml_set(settings, "RunConfiguration/TestCaseFilter", both != NULL ? both : filter->str);
}

static bool take_count(Given *given, const char *name, int *out_count, GError **error)
{
    g_autofree char *text = given_take_value(given, name);
    *out_count = value_integer(text, 0);
    return text == NULL || *out_count > 0 ||
           fail(error, EXIT_USAGE, "--%s needs a number above 0", name);
}

static bool take_time(Given *given, const char *name, int64_t *out_usec, GError **error)
{
    g_autofree char *text = given_take_value(given, name);
    if (text != NULL && (*out_usec = value_usec(text)) < 0)
        return fail(error, EXIT_USAGE, "--%s needs a time, such as 90s or 1.5m", name);
    return true;
}

/* `option` is "crashdump" or "hangdump". */
static Dump take_dump(Given *given, const char *option)
{
    g_autofree char *typing = g_strconcat(option, "-type", NULL),
                    *naming = g_strconcat(option, FILENAME, NULL);
    g_autofree char *is_on = given_take_value(given, option),
                    *type = given_take_value(given, typing);
    return (Dump){is_on != NULL ? dump_type_number(type) : 0, given_take_value(given, naming)};
}

static bool take_limits(Given *given, SuiteGates *gates, GError **error)
{
    g_autofree char *hangs = given_value(given, "hangdump");
    given->hang_dump = take_dump(given, "hangdump");
    gates->hang_limit_usec = hangs != NULL ? HANG_DUMP_USEC : 0;
    if (!take_count(given, "maximum-failed-tests", &gates->max_failures, error) ||
        !take_time(given, "timeout", &gates->time_limit_usec, error) ||
        !take_time(given, "hangdump-timeout", &gates->hang_limit_usec, error))
        return false;
    if (gates->max_failures > 0)
        gates->failures_source = g_strdup("--maximum-failed-tests");
    if (gates->time_limit_usec > 0)
        gates->time_source = g_strdup("the suite's own --timeout");
    return true;
}

/* A set of exit codes, as bits. Refuses those that would hide tests that did not run. */
static bool take_ignored_codes(Given *given, const SuiteGates *gates, unsigned *out_codes,
                               GError **error)
{
    const char *variable = "TESTINGPLATFORM_EXITCODE_IGNORE";
    g_autofree char *option = given_take_value(given, "ignore-exit-code");
    const char *list = given_variable(given, variable);
    g_auto(GStrv) codes = g_strsplit(list != NULL ? list : option != NULL ? option : "", ";", -1);
    *out_codes = 0;
    for (char **text = codes; *text != NULL; text++) {
        int code = value_integer(*text, 0);
        if (code == CODE_FAILED || code == CODE_NO_TESTS || code == CODE_TOO_FEW_TESTS)
            *out_codes |= 1U << code;
        else if (code > 0 && code <= CODE_LAST && code != CODE_UNUSED &&
                 (code != CODE_ABORTED || gates->time_source != NULL) &&
                 (code != CODE_TOO_MANY_FAILURES || gates->failures_source != NULL))
            return fail(
                error, EXIT_USAGE,
                "%s would pass a run that crashed or was cut short, which lanes never does. Leave "
                "only 2, 8 and 9 in it, and let your script accept lanes' exit code",
                list != NULL ? variable : "--ignore-exit-code");
    }
    return true;
}

static bool take_counts(Given *given, SuiteGates *gates, GError **error)
{
    unsigned ignored;
    int minimum;
    if (!take_count(given, "minimum-expected-tests", &minimum, error) ||
        !take_ignored_codes(given, gates, &ignored, error))
        return false;
    gates->ignores_failures = (ignored & 1U << CODE_FAILED) != 0;
    if (minimum > 0 && !(ignored & 1U << CODE_TOO_FEW_TESTS)) {
        gates->minimum_tests = minimum;
        gates->minimum_source = g_strdup("--minimum-expected-tests");
    }
    /* Since 2.3 a minimum takes the place of both other checks, and skipped tests count as run. */
    g_autofree char *policy = given_take_value(given, "zero-tests-policy");
    bool is_recent = given->platform_is_recent;
    if ((minimum > 0 && is_recent) || ignored & 1U << CODE_NO_TESTS) {
        gates->may_be_empty = gates->minimum_source == NULL;
        return true;
    }
    gates->empty_source = g_strdup("Microsoft.Testing.Platform (without --ignore-exit-code 8)");
    if (text_is_word(policy, "strict"))
        gates->unrun_source = g_strdup("--zero-tests-policy strict");
    else if (!is_recent)
        gates->unrun_source = g_strdup("Microsoft.Testing.Platform before 2.3");
    return true;
}

static void take_reports(Given *given, Suite *suite)
{
    g_auto(GStrv) names = given_option_names(given);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *option = g_strndup(
            *name, strlen(*name) - (g_str_has_suffix(*name, FILENAME) ? strlen(FILENAME) : 0));
        g_autofree char *naming = g_strconcat(option, FILENAME, NULL),
                        *known = logger_of_option(option, NULL);
        g_autofree char *is_on = known != NULL ? given_take_value(given, option) : NULL;
        g_autofree char *file = known != NULL ? given_take_value(given, naming) : NULL;
        g_autofree char *logger =
            is_on != NULL || file != NULL ? logger_of_option(option, file) : NULL;
        /* Without a name it is one that every run writes. */
        if (logger != NULL && strchr(logger, ';') != NULL)
            suite_add_logger(suite, g_steal_pointer(&logger));
    }
}

static void take_outputs(Given *given, Suite *suite)
{
    take_reports(given, suite);
    g_autofree char *junit = given_take_value(given, "junit-output-path");
    const char *variable = framework_of(suite)->junit_path_variable;
    if (junit == NULL && variable != NULL)
        junit = g_strdup(given_variable(given, variable));
    if (!text_is_empty(junit))
        suite_add_logger(suite, g_strconcat("junit;LogFilePath=", junit, NULL));

    g_autofree char *folder = given_take_value(given, "results-directory");
    if (folder == NULL)
        folder = given_config_text(given, "platformOptions/resultDirectory");
    if (!text_is_empty(folder) && suite->results_folder == NULL)
        suite->results_folder = runsettings_path(folder, suite->working_folder);

    given->crash_dump = take_dump(given, "crashdump");
}

static void take_coverage(Given *given, Suite *suite)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) names = given_option_names(given);
    for (char **name = names; *name != NULL; name++) {
        if (!matches("cover(age|let)(-.*)?", *name))
            continue;
        g_autoptr(json_t) values = given_take_option(given, *name);
        strv_add_printf(words, "--%s", *name);
        for (EACH_ITEM(value, values))
            g_strv_builder_add(words, json_string_value(value));
    }
    g_strfreev(suite->coverage_arguments);
    suite->coverage_arguments = g_strv_builder_end(words);
}

static bool take_the_rest(Given *given, GError **error)
{
    g_auto(GStrv) names = given_option_names(given);
    for (char **name = names; *name != NULL; name++) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(whole_run_options) && !matches(whole_run_options[i].pattern, *name))
            i++;
        if (i == G_N_ELEMENTS(whole_run_options))
            continue;
        if (whole_run_options[i].instead != NULL)
            return fail(error, EXIT_USAGE, "lanes cannot honour --%s: %s", *name,
                        whole_run_options[i].instead);
        json_decref(given_take_option(given, *name));
    }
    return true;
}

/* Hosts inherit these, so they cannot be taken from them. */
static bool check_variables(const Given *given, GError **error)
{
    for (char **pair = given->environment; given->platform_is_recent && *pair != NULL; pair++)
        if (text_matches("^" CONFIG_OPTIONS "(__|:)", *pair))
            return fail(error, EXIT_USAGE,
                        "lanes cannot honour the variable %.*s. Give that option after `--`",
                        (int)strcspn(*pair, "="), *pair);
    return true;
}

bool platform_apply(Catalog *catalog, Suite *suite, bool rechecks, GError **error)
{
    Given *given = catalog->given;
    g_autofree char *retries = given_take_value(given, "retry-failed-tests");
    if (value_integer(retries, 0) > 0 && !rechecks)
        return fail(error, EXIT_USAGE,
                    "lanes cannot honour --retry-failed-tests. Pass --recheck --flaky pass, "
                    "which takes its place and tries each failure once more");
    take_filters(given, suite, catalog->settings);
    take_outputs(given, suite);
    take_coverage(given, suite);
    return check_variables(given, error) && take_limits(given, &catalog->rules->gates, error) &&
           take_counts(given, &catalog->rules->gates, error) && take_the_rest(given, error);
}
