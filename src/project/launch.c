#include "project/launch.h"

#include "base/files.h"
#include "base/text.h"
#include "project/paths.h"
#include "project/progress.h"
#include "project/sdk.h"

#include <string.h>

/* These are about a whole run, of which a host sees only a part. */
static bool is_for_the_runner(const char *option)
{
    static const char *const prefixes[] = {
        "--report-",        "--retry-",           "--crashdump",
        "--hangdump",       "--ignore-exit-code", "--minimum-expected",
        "--maximum-failed", "--timeout",          "--results-directory"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(option, prefixes[i]))
            return true;
    return false;
}

static void replace(char **text, char *value)
{
    g_free(*text);
    *text = value;
}

/* Returns whether the host is to get the option. */
static bool take_option(const ProjectRequest *request, Suite *suite, char **words)
{
    bool has_value = words[1] != NULL;
    if (has_value && g_str_equal(words[0], "--filter"))
        replace(&suite->filter, g_strdup(words[1]));
    else if (has_value && g_str_equal(words[0], "--treenode-filter"))
        replace(&suite->tree_filter, g_strdup(words[1]));
    else if (has_value && g_str_equal(words[0], "--settings"))
        replace(&suite->settings_path, path_beside(suite->project, words[1]));
    else if (is_for_the_runner(words[0]))
        progress_say(request, "Left out: %s in %s's TestingPlatformCommandLineArguments", words[0],
                     suite->name);
    else
        return true;
    return false;
}

static bool read_arguments(const ProjectRequest *request, Suite *suite, const char *text,
                           GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, NULL))
        return fail(error, EXIT_USAGE,
                    "a quote is not closed in %s's TestingPlatformCommandLineArguments",
                    suite->name);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    g_autoptr(GStrvBuilder) coverage = g_strv_builder_new();
    GStrvBuilder *list = kept;
    for (char **word = words; *word != NULL; word++) {
        if (g_str_has_prefix(*word, "--coverage") || g_str_has_prefix(*word, "--coverlet"))
            list = coverage;
        else if (g_str_has_prefix(*word, "--"))
            list = take_option(request, suite, word) ? kept : NULL;
        if (list != NULL)
            g_strv_builder_add(list, *word);
    }
    suite->coverage_arguments = g_strv_builder_end(coverage);
    suite->arguments = g_strv_builder_end(kept);
    return true;
}

static void read_profile(Suite *suite)
{
    g_autofree char *folder = g_path_get_dirname(suite->project);
    g_autofree char *path = g_build_filename(folder, "Properties", "launchSettings.json", NULL);
    g_autoptr(json_t) file = sdk_runner_is_mtp(folder) ? json_read_file(path, NULL) : NULL;
    const char *name;
    json_t *profile, *value;
    json_object_foreach(json_object_get(file, "profiles"), name, profile)
    {
        if (g_strcmp0(json_get_string(profile, "commandName"), "Project") != 0)
            continue;
        g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
        json_object_foreach(json_object_get(profile, "environmentVariables"), name, value)
        {
            g_autofree char *pair = g_strconcat(name, "=", json_string_value(value), NULL);
            g_strv_builder_add(variables, pair);
        }
        suite->variables = g_strv_builder_end(variables);
        return;
    }
}

bool launch_read(const ProjectRequest *request, Suite *suite, const char *arguments, GError **error)
{
    read_profile(suite);
    return text_is_empty(arguments) || read_arguments(request, suite, arguments, error);
}
