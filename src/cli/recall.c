#include "cli/recall.h"

#include "base/text.h"
#include "cli/known_runs.h"
#include "intake/search.h"
#include "project/workspace.h"

#include <stdio.h>

GPtrArray *recall_files(const char *place, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (place == NULL) {
        g_autofree char *root = workspace_root();
        g_autoptr(GPtrArray) runs = known_runs(root);
        for (size_t i = runs->len; i-- > 0;)
            g_ptr_array_add(paths, g_strdup(((KnownRun *)runs->pdata[i])->log));
        return g_steal_pointer(&paths);
    }
    g_auto(Findings) findings = {0};
    if (!search_reports((const char *const[]){place, NULL}, NULL, &findings, error))
        return NULL;
    for (size_t i = findings.sources->len; i-- > 0;)
        g_ptr_array_add(paths, g_strdup(((Source *)findings.sources->pdata[i])->path));
    if (paths->len > 0)
        return g_steal_pointer(&paths);
    fail(error, EXIT_USAGE,
         findings.absent->len > 0 ? "%s does not exist"
                                  : "%s holds no events.jsonl, TRX or JUnit XML",
         place);
    return NULL;
}

bool recall_read(const char *path, EventSink sink, void *data, GError **error)
{
    bool is_other_xml;
    g_autoptr(Source) source = source_survey(path, &is_other_xml, error);
    return source != NULL && source_read(source, sink, data, error);
}

/* A secret was never stored, and the code may have changed since the build. */
static char **inheritable(const Record *record, char ***out_overrides)
{
    g_autofree char *here = g_get_current_dir();
    g_auto(GStrv) words = NULL;
    if (g_strcmp0(record->folder, here) != 0 || text_is_blank(record->options) ||
        !g_shell_parse_argv(record->options, NULL, &words, NULL))
        words = g_new0(char *, 1);
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    char **word = words;
    for (; *word != NULL && !g_str_equal(*word, "--"); word++) {
        if (word[1] != NULL && g_str_has_suffix(word[1], ":?}"))
            word++;
        else if (!g_str_has_prefix(*word, "--no-"))
            g_strv_builder_add(flags, *word);
    }
    *out_overrides = g_strdupv(word);
    return g_strv_builder_end(flags);
}

static bool has_word(char **words, const char *word)
{
    return g_strv_contains((const char *const *)words, word);
}

/* `options` is as in RunStarted. */
static bool has_pair(const char *options, const char *flag, const char *value)
{
    g_auto(GStrv) words = NULL;
    for (char **word = g_shell_parse_argv(options, NULL, &words, NULL) ? words : NULL;
         word != NULL && word[0] != NULL; word++)
        if (g_str_equal(word[0], flag) && g_strcmp0(word[1], value) == 0)
            return true;
    return false;
}

void recall_mention_options(const Options *options, const Record *record)
{
    if (text_is_blank(record->options) || g_str_equal(record->options, options->rerun_options))
        return;
    g_autofree char *shown = text_printable(record->options, TEXT_LINE);
    fprintf(stderr, "lanes: that run's flags apply only if you pass them:%s\n", shown);
}

bool recall_options(Options *options, char **arguments, const char *command, const Record *record,
                    GError **error)
{
    g_auto(GStrv) overrides = NULL;
    g_auto(GStrv) flags = inheritable(record, &overrides);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) shown = g_string_new(NULL);
    for (char **word = flags; *word != NULL; word++) {
        bool has_value = word[1] != NULL && !g_str_has_prefix(word[1], "--");
        /* What the user gives again is left to them. */
        if (has_value && has_pair(options->rerun_options, word[0], word[1])) {
            word++;
            continue;
        }
        g_strv_builder_add(builder, *word);
        text_append_printable(g_string_append_c(shown, ' '), *word, TEXT_LINE);
    }
    g_strv_builder_addv(builder, (const char **)arguments);
    if (!has_word(arguments, "--"))
        g_strv_builder_addv(builder, (const char **)overrides);
    if (shown->len > 0)
        fprintf(stderr, "lanes: with the flags of run %s:%s\n", record->id, shown->str);

    char **all = g_strv_builder_end(builder);
    options_clear(options);
    bool is_parsed = options_parse(options, all, command, error);
    options->own_words = all;
    return is_parsed;
}
