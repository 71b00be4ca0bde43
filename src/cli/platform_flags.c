#include "cli/platform_flags.h"

#include "base/collections.h"
#include "base/json.h"
#include "base/text.h"
#include "config/loggers.h"
#include "formats/mtp_options.h"

#define FILENAME "-filename"
#define SWITCHES                                                                                   \
    "report-(?!.*-filename$).*|crashdump|hangdump|diagnostic|diagnostic-.*write|"                  \
    "enable-dynamic-extensions|no-banner|reflection|disable-logo|detailed-stacktrace|"             \
    "fail-on-unobserved-task-exceptions|publish-azdo-test-results"
#define WITH_VALUES                                                                                \
    "config-file|ignore-exit-code|zero-tests-policy|maximum-failed-tests|test-parameter|"          \
    "(report|crashdump|hangdump|diagnostic|retry-failed|filter|show|print-max|xunit)-.*|"          \
    "auto-reporters|culture|explicit|fail-(skips|warns)|long-running|max-threads|"                 \
    "method-display(-options)?|parallel(-algorithm)?|pre-enumerate-theories|seed|stop-on-fail|"    \
    "assert-equivalent-max-depth|maximum-parallel-tests|log-level|github-reporter-style|"          \
    "junit-output-path"

bool platform_option_is_known(const char *spelling)
{
    return text_matches("^--(" SWITCHES "|" WITH_VALUES ")$", spelling);
}

size_t platform_option_count_values(const char *spelling, char **following)
{
    size_t count = 0;
    if (text_matches("^--(" SWITCHES ")$", spelling))
        return 0;
    bool takes_one = platform_option_is_known(spelling) &&
                     !text_matches("^--(filter-|show-|test-parameter)", spelling);
    while (following[count] != NULL && !(takes_one && count == 1) &&
           !text_matches("^-|^/p(roperty)?:|\\.(sln.?|\\w*proj|dll)$", following[count]))
        count++;
    return count;
}

bool platform_options_apply(char **words, Outputs *outputs, GStrvBuilder *rest, GError **error)
{
    g_autoptr(json_t) options = mtp_options_parse((const char *const *)words, error);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    for (EACH_KEY(name, options)) {
        bool is_naming = g_str_has_suffix(name, FILENAME);
        g_autofree char *option =
            g_strndup(name, strlen(name) - (is_naming ? strlen(FILENAME) : 0));
        g_autofree char *naming = g_strconcat(option, FILENAME, NULL);
        const json_t *file = json_object_get(options, naming);
        g_autofree char *logger =
            logger_of_option(option, json_string_value(json_array_get(file, 0)));
        if (logger == NULL)
            mtp_option_append(others, name, VALUE_AT(name));
        else if ((is_naming || file == NULL) && !logger_apply(outputs, logger, "", error))
            return fail_prefix(error, "--%s: ", name);
    }
    for (EACH(const char, word, others))
        g_strv_builder_add(rest, word);
    return options != NULL;
}
