#include "config/loggers.h"

#include "base/text.h"

/* One report holds every suite, so this stands where a logger would put a suite's name. */
#define EVERY_SUITE "all"

char **extension_split(const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ";", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, parts[0] != NULL ? g_strstrip(parts[0]) : "");
    for (size_t i = 1; parts[0] != NULL && parts[i] != NULL; i++) {
        char *equals = strchr(g_strstrip(parts[i]), '=');
        if (parts[i][0] == '\0')
            continue;
        if (equals == NULL || equals == parts[i])
            return fail_null(error, EXIT_USAGE, "expected KEY=VALUE after each `;`");
        *equals = '\0';
        g_strv_builder_add_many(words, g_strstrip(parts[i]), g_strstrip(equals + 1), NULL);
    }
    return g_strv_builder_end(words);
}

bool verbosity_parse(const char *text, Verbosity *out, GError **error)
{
    static const struct {
        const char *name, *brief;
        Verbosity level;
    } levels[] = {{"quiet", "q", VERBOSITY_QUIET},
                  {"minimal", "m", VERBOSITY_MINIMAL},
                  {"normal", "n", VERBOSITY_NORMAL},
                  {"detailed", "d", VERBOSITY_DETAILED},
                  {"diagnostic", "diag", VERBOSITY_DETAILED}};
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        if (text_is_word(text, levels[i].name) || text_is_word(text, levels[i].brief)) {
            *out = levels[i].level;
            return true;
        }
    }
    return fail(error, EXIT_USAGE, "expected quiet, minimal, normal or detailed, got \"%s\"", text);
}

bool outputs_set_name(Outputs *outputs, OutputKind kind, const char *name, GError **error)
{
    if (g_regex_match_simple("(^|/)\\.{0,2}$", name, G_REGEX_RAW, 0))
        return fail(error, EXIT_USAGE, "expected the name of a file, got \"%s\"", name);
    if (outputs->names[kind] != NULL)
        return fail(error, EXIT_USAGE, "that report has the name %s already; give it only one",
                    outputs->names[kind]);
    GString *filled = g_string_new(name);
    g_string_replace(filled, "{assembly}", EVERY_SUITE, 0);
    g_string_replace(filled, "{framework}", EVERY_SUITE, 0);
    outputs->names[kind] = g_string_free(filled, false);
    return true;
}

void outputs_clear(Outputs *outputs)
{
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++)
        g_clear_pointer(&outputs->names[kind], g_free);
}

static bool apply_file_option(Outputs *outputs, OutputKind kind, char **pair, const char *folder,
                              GError **error)
{
    g_autofree char *name = NULL;
    if (text_is_word(pair[0], "LogFileName"))
        name = g_strdup(pair[1]);
    else if (text_is_word(pair[0], "LogFilePrefix") && kind != OUTPUT_JUNIT)
        name = g_strconcat(pair[1], "_" EVERY_SUITE, kind == OUTPUT_TRX ? ".trx" : ".html", NULL);
    else if (text_is_word(pair[0], "LogFilePath") && kind == OUTPUT_JUNIT)
        name = pair[1][0] == '/' ? g_strdup(pair[1]) : g_strconcat(folder, "/", pair[1], NULL);
    /* These choose among layouts that every reader takes alike. */
    else if (text_is_word(pair[0], "verbosity") ||
             (kind == OUTPUT_JUNIT && (text_is_word(pair[0], "MethodFormat") ||
                                       text_is_word(pair[0], "FailureBodyFormat"))))
        return true;
    else
        return fail(error, EXIT_USAGE, "%s is not supported; this logger takes LogFileName or %s",
                    pair[0], kind == OUTPUT_JUNIT ? "LogFilePath" : "LogFilePrefix");
    return outputs_set_name(outputs, kind, name, error);
}

static bool apply_console_option(Outputs *outputs, char **pair, GError **error)
{
    if (!text_is_word(pair[0], "verbosity"))
        return fail(error, EXIT_USAGE, "%s is not supported; this logger takes verbosity", pair[0]);
    outputs->has_console_level = true;
    return verbosity_parse(pair[1], &outputs->verbosity, error);
}

bool logger_apply(Outputs *outputs, const char *text, const char *folder, GError **error)
{
    static const char *const files[] = {
        [OUTPUT_TRX] = "trx", [OUTPUT_JUNIT] = "junit", [OUTPUT_HTML] = "html"};
    g_auto(GStrv) words = extension_split(text, error);
    if (words == NULL)
        return false;
    outputs->has_logger = true;
    /* Annotations and the summary come on GitHub Actions unasked. */
    if (text_is_word(words[0], "GitHubActions"))
        return true;
    size_t kind = 0;
    while (kind < G_N_ELEMENTS(files) && !text_is_word(words[0], files[kind]))
        kind++;
    bool is_console = text_is_word(words[0], "console");
    if (!is_console && kind == G_N_ELEMENTS(files))
        return fail(error, EXIT_USAGE,
                    "lanes has no logger \"%s\"; it has trx, junit, html, console and "
                    "GitHubActions",
                    words[0]);
    if (!is_console)
        outputs->is_asked[kind] = true;
    for (char **pair = words + 1; *pair != NULL; pair += 2)
        if (!(is_console ? apply_console_option(outputs, pair, error)
                         : apply_file_option(outputs, kind, pair, folder, error)))
            return false;
    return true;
}
