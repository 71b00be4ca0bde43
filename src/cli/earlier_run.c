#include "cli/earlier_run.h"

#include "base/secrets.h"
#include "base/text.h"
#include "cli/known_runs.h"
#include "cli/saved_values.h"
#include "import/find_reports.h"
#include "project/workspace.h"

#include <stdio.h>

GPtrArray *earlier_run_files(const char *place, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (place == NULL) {
        g_autofree char *root = workspace_root();
        g_autoptr(GPtrArray) runs = known_runs(root);
        for (size_t i = runs->len; i-- > 0;)
            g_ptr_array_add(paths, g_strdup(((KnownRun *)runs->pdata[i])->log));
        return g_steal_pointer(&paths);
    }
    g_auto(FoundReports) found = {0};
    if (!find_reports((const char *const[]){place, NULL}, NULL, &found, error))
        return NULL;
    for (size_t i = found.reports->len; i-- > 0;)
        g_ptr_array_add(paths, g_strdup(((ReportFile *)found.reports->pdata[i])->path));
    if (found.reports->len == 0 && found.absent->len > 0)
        return fail_null(error, EXIT_USAGE, "%s does not exist", place);
    if (found.reports->len == 0)
        return fail_null(error, EXIT_USAGE, "%s holds no events.jsonl, TRX or JUnit XML", place);
    return g_steal_pointer(&paths);
}

bool earlier_run_read(const char *path, EventSink sink, void *data, GError **error)
{
    g_autoptr(ReportFile) report = report_file_scan(path, NULL, error);
    return report != NULL && report_file_read(report, sink, data, error);
}

/* `options` is as in RunStarted. */
static char **words_of(const char *options)
{
    char **words = NULL;
    bool has_any = !text_is_blank(options) && g_shell_parse_argv(options, NULL, &words, NULL);
    return has_any ? words : g_new0(char *, 1);
}

/* A log of version 0.1.0 holds values, or ${NAME:?} for one that it left out. */
static void append_shown(GString *out, const char *word)
{
    bool is_safe = strstr(word, SAVED_PREFIX) != NULL || g_str_has_prefix(word, "--no-");
    g_autofree char *masked = is_safe ? g_strdup(word) : secrets_mask(word);
    g_autofree char *quoted = text_shell_word(masked);
    text_append_printable(g_string_append_c(out, ' '), quoted, TEXT_LINE);
}

static void add_inherited(GStrvBuilder *words, GString *shown, const char *word)
{
    g_autofree char *unsaved =
        g_str_has_suffix(word, ":?}")
            ? g_strdup_printf("%.*s=" SAVED_NOWHERE, (int)strcspn(word, "="), word)
            : NULL;
    g_strv_builder_add(words, unsaved != NULL ? unsaved : word);
    append_shown(shown, word);
}

static bool has_pair(const char *options, const char *flag, const char *value)
{
    g_auto(GStrv) words = words_of(options);
    for (char **word = words; *word != NULL; word++)
        if (g_str_equal(word[0], flag) && g_strcmp0(word[1], value) == 0)
            return true;
    return false;
}

void earlier_run_mention_options(const Options *options, const PastRun *past_run)
{
    if (text_is_blank(past_run->options) || g_str_equal(past_run->options, options->rerun_options))
        return;
    g_auto(GStrv) words = words_of(past_run->options);
    g_autoptr(GString) shown = g_string_new(NULL);
    for (char **word = words; *word != NULL; word++)
        append_shown(shown, *word);
    fprintf(stderr, "lanes: that run's flags apply only if you pass them:%s\n", shown->str);
}

/* Returns where the flags end. The code may have changed since the build, so --no-build and
 * --no-restore stay behind, as does what the user gives again. */
static char **inherit_flags(GStrvBuilder *all, GString *shown, char **word, const Options *options)
{
    for (; *word != NULL && !g_str_equal(*word, "--"); word++) {
        bool has_value = word[1] != NULL && !g_str_has_prefix(word[1], "--");
        if (has_value && has_pair(options->rerun_options, word[0], word[1]))
            word++;
        else if (!g_str_has_prefix(*word, "--no-"))
            add_inherited(all, shown, *word);
    }
    return word;
}

bool earlier_run_options(Options *options, char **arguments, const char *command,
                         const PastRun *past_run, GError **error)
{
    g_autofree char *here = g_get_current_dir();
    if (g_strcmp0(past_run->folder, here) != 0) {
        earlier_run_mention_options(options, past_run);
        return true;
    }
    g_auto(GStrv) recorded = words_of(past_run->options);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) shown = g_string_new(NULL);
    char **settings = inherit_flags(builder, shown, recorded, options);
    g_strv_builder_addv(builder, (const char **)arguments);
    /* A host refuses an option that comes twice, so the user's words replace all of these. */
    bool has_own = g_strv_contains((const char *const *)arguments, "--");
    for (; !has_own && *settings != NULL; settings++)
        add_inherited(builder, shown, *settings);
    if (shown->len > 0 && !g_str_equal(past_run->options, options->rerun_options))
        fprintf(stderr, "lanes: with the flags of run %s:%s\n", past_run->id, shown->str);

    if (*settings != NULL && !g_str_equal(past_run->options, options->rerun_options))
        fputs("lanes: your settings after `--` take the place of that run's\n", stderr);
    char **all = g_strv_builder_end(builder);
    options_clear(options);
    bool is_parsed = options_parse(options, all, command, error);
    options->own_words = all;
    return is_parsed;
}
