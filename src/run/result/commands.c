#include "run/result/commands.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"

#include <string.h>

static void append_word(GString *line, const char *before, const char *word)
{
    g_autofree char *quoted = text_shell_word(word);
    g_string_append_printf(line, "%s%s", before, quoted);
}

/* -f holds for every target, so only a suite that is alone can be narrowed by it. */
static void append_target(GString *line, const RunInfo *info, const Suite *suite, bool is_alone)
{
    g_autofree char *path =
        suite->protocol == PROTOCOL_COMMAND
            ? NULL
            : path_for_display(suite->project != NULL ? suite->project : suite->path);
    g_autofree char *target =
        path == NULL ? g_strdup(suite->name)
                     : g_strconcat(strchr("-@", path[0]) != NULL ? "./" : "", path, NULL);
    append_word(line, " ", target);
    if (suite->project != NULL &&
        (info->settings->framework != NULL || (is_alone && strcmp(suite->label, suite->name) != 0)))
        append_word(line, " -f ", suite->target_framework);
}

/* A name that could be taken for a flag, or for one with its suite, follows the separator. */
static void append_test(GString *line, const char *before, const Suite *suite, const char *name,
                        bool names_suite)
{
    g_autofree char *spelled = target_spell(name);
    bool is_plain =
        (g_ascii_isalnum(spelled[0]) || spelled[0] == '_' ||
         (unsigned char)spelled[0] > SCHAR_MAX) &&
        !(g_str_has_prefix(spelled, suite->name) && strstr(spelled, SUITE_SEPARATOR) != NULL);
    g_autofree char *word =
        g_strconcat(names_suite ? suite->label : "",
                    names_suite || !is_plain ? SUITE_SEPARATOR : "", spelled, NULL);
    append_word(line, before, word);
}

char *command_line_rerun(const RunInfo *info, const Test *test, const char *flags)
{
    GString *line = g_string_new("lanes run");
    g_autofree char *filter = filter_for_test(test);
    append_target(line, info, test->suite, true);
    append_word(line, " --filter ", filter);
    g_string_append_printf(line, "%s%s", flags, info->request->rerun_options);
    return g_string_free(line, false);
}

/* Up to its flags. */
static GString *begin_why(const RunInfo *info, const Suite *suite, const char *name,
                          const GPtrArray *others)
{
    g_autoptr(GPtrArray) suites = g_ptr_array_new();
    g_ptr_array_add(suites, (Suite *)suite);
    for (EACH(const Test, other, others))
        if (!g_ptr_array_find(suites, other->suite, NULL))
            g_ptr_array_add(suites, (Suite *)other->suite);
    GString *line = g_string_new("lanes why");
    append_test(line, " ", suite, name, suites->len > 1);
    for (EACH(const Suite, each, suites))
        append_target(line, info, each, suites->len == 1);
    for (EACH(const Test, other, others))
        append_test(line, " --other=", other->suite, other->name, suites->len > 1);
    return line;
}

static bool is_row_of(const char *name, const char *stem)
{
    return g_str_has_prefix(name, stem) && text_matches("^( ?\\(|<|$)", name + strlen(stem));
}

char *command_line_why(const RunInfo *info, const Test *test, const char *name)
{
    /* Some adapters escape or shorten a name in discovery, and not in its result. */
    g_autofree char *method = test_method_key(test);
    bool can_be_found =
        is_row_of(name, test->name) || (test->has_live_data && is_row_of(name, method));
    GString *line = begin_why(info, test->suite, can_be_found ? name : method, NULL);
    return g_string_free(g_string_append(line, info->request->rerun_options), false);
}

char *command_line_trial(const RunInfo *info, const Suite *suite, const char *name, TrialKind kind,
                         const GPtrArray *others)
{
    g_auto(GStrv) kinds = g_strsplit(TRIAL_CHOICES, "|", -1);
    GString *line = begin_why(info, suite, name, others);
    g_string_append_printf(line, " --try %s%s", kinds[kind], info->request->rerun_options);
    return g_string_free(line, false);
}
