#include "run/result/commands.h"

#include "base/files.h"
#include "base/text.h"

#include <string.h>

char *command_line_target(const RunInfo *info, const Suite *suite)
{
    g_autofree char *target = suite->protocol == PROTOCOL_COMMAND ? g_strdup(suite->name)
                              : suite->project != NULL            ? path_for_display(suite->project)
                                                                  : path_for_display(suite->path);
    g_autofree char *word = text_shell_word(target);
    bool names_framework = suite->project != NULL && (info->settings->framework != NULL ||
                                                      strcmp(suite->label, suite->name) != 0);
    return g_strconcat(word, names_framework ? " -f " : NULL, suite->target_framework, NULL);
}

char *command_line_rerun(const RunInfo *info, const Test *test, const char *flags)
{
    g_autofree char *target = command_line_target(info, test->suite),
                    *filter = filter_for_test(test);
    g_autofree char *quoted = text_shell_word(filter);
    return g_strconcat("lanes run ", target, " --filter ", quoted, flags,
                       info->request->rerun_options, NULL);
}

char *command_line_why(const RunInfo *info, const Suite *suite, const char *name, const char *flags)
{
    g_autofree char *target = command_line_target(info, suite),
                    *printable = text_printable(name, TEXT_LINE);
    g_autofree char *quoted = text_shell_word(printable);
    return g_strconcat("lanes why ", quoted, " ", target, flags, info->request->rerun_options,
                       NULL);
}
