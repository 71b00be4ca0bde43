#include "config/loggers.h"

#include "base/collections.h"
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
    for (const char *const *word = WORDS("{assembly}", "{framework}"); *word != NULL; word++)
        g_string_replace(filled, *word, EVERY_SUITE, 0);
    outputs->names[kind] = g_string_free(filled, false);
    return true;
}

void outputs_clear(Outputs *outputs)
{
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++)
        g_clear_pointer(&outputs->names[kind], g_free);
}

/* A logger passes over an option that it does not know, so only a slip is worth refusing. */
static bool check_unused(const char *option, const char *const *known, GError **error)
{
    size_t distance;
    const char *nearest = text_nearest(option, known, &distance);
    return distance > 2 ||
           fail(error, EXIT_USAGE, "%s is no option of this logger; did you mean %s?", option,
                nearest);
}

static bool apply_file_option(Outputs *outputs, OutputKind kind, char **pair, const char *folder,
                              GError **error)
{
    bool is_microsofts = kind == OUTPUT_TRX || kind == OUTPUT_HTML;
    g_autofree char *name = NULL;
    if (text_is_word(pair[0], "LogFileName"))
        name = g_strdup(pair[1]);
    else if (text_is_word(pair[0], "LogFilePrefix") && is_microsofts)
        name = g_strconcat(pair[1], "_" EVERY_SUITE, kind == OUTPUT_TRX ? ".trx" : ".html", NULL);
    else if (text_is_word(pair[0], "LogFilePath") && !is_microsofts)
        name = pair[1][0] == '/' ? g_strdup(pair[1]) : g_strconcat(folder, "/", pair[1], NULL);
    else
        return check_unused(
            pair[0], WORDS("LogFileName", is_microsofts ? "LogFilePrefix" : "LogFilePath"), error);
    return outputs_set_name(outputs, kind, name, error);
}

static bool apply_console_option(Outputs *outputs, char **pair, GError **error)
{
    if (!text_is_word(pair[0], "verbosity"))
        return check_unused(pair[0], WORDS("verbosity"), error);
    outputs->has_console_level = true;
    return verbosity_parse(pair[1], &outputs->verbosity, error);
}

static const char *const file_loggers[] = {
    [OUTPUT_TRX] = "trx",     [OUTPUT_JUNIT] = "junit", [OUTPUT_HTML] = "html",
    [OUTPUT_NUNIT] = "nunit", [OUTPUT_XUNIT] = "xunit", [OUTPUT_CTRF] = "ctrf"};

/* NUnit's and xUnit's loggers have the same default, which only one report can have. */
static bool name_by_default(Outputs *outputs, OutputKind kind, GError **error)
{
    static const char shared[] = "TestResults.xml";
    OutputKind other = kind == OUTPUT_NUNIT ? OUTPUT_XUNIT : OUTPUT_NUNIT;
    g_autofree char *own = g_strconcat("results.", file_loggers[kind], NULL);
    bool is_free = kind != OUTPUT_CTRF && g_strcmp0(outputs->names[other], shared) != 0;
    return outputs_set_name(outputs, kind, is_free ? shared : own, error);
}

bool logger_apply(Outputs *outputs, const char *text, const char *folder, GError **error)
{
    g_auto(GStrv) words = extension_split(text, error);
    if (words == NULL)
        return false;
    outputs->has_logger = true;
    /* Annotations and the summary come on GitHub Actions unasked. */
    if (text_is_word(words[0], "GitHubActions"))
        return true;
    size_t kind = 0;
    while (kind < G_N_ELEMENTS(file_loggers) && !text_is_word(words[0], file_loggers[kind]))
        kind++;
    bool is_console = text_is_word(words[0], "console");
    if (!is_console && kind == G_N_ELEMENTS(file_loggers))
        return fail(error, EXIT_USAGE,
                    "lanes has no logger \"%s\"; it has trx, junit, nunit, xunit, ctrf, html, "
                    "console and GitHubActions",
                    words[0]);
    if (!is_console)
        outputs->is_asked[kind] = true;
    for (char **pair = words + 1; *pair != NULL; pair += 2)
        if (!(is_console ? apply_console_option(outputs, pair, error)
                         : apply_file_option(outputs, kind, pair, folder, error)))
            return false;
    return is_console || kind <= OUTPUT_HTML || outputs->names[kind] != NULL ||
           name_by_default(outputs, kind, error);
}

char *logger_of_option(const char *option, const char *file_name)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^report-(?:xunit-)?(trx|junit|html|nunit|xunit|xml|ctrf)$", option, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 2)
        return NULL;
    const char *kind = g_str_equal(parts[1], "xml") ? "xunit" : parts[1];
    GString *logger = g_string_new(kind);
    if (!text_is_empty(file_name))
        g_string_append_printf(logger, ";LogFileName=%s", file_name);
    else if (text_matches("^report-xunit-(junit|nunit|xml)$", option))
        g_string_append_printf(logger, ";LogFileName=results.%s.xml", kind);
    else if (!text_matches("trx|junit|html", kind))
        g_string_append_printf(logger, ";LogFileName=results.%s", kind);
    g_string_replace(logger, "{asm}", "{assembly}", 0);
    g_string_replace(logger, "{tfm}", "{framework}", 0);
    return g_string_free(logger, false);
}
