#include "cli/dotnet_flags.h"

#include "base/collections.h"
#include "base/text.h"
#include "cli/build_flags.h"
#include "config/collect.h"
#include "config/loggers.h"

#include <unistd.h>

static bool apply_dump_type(const char *value, const char **out_type, GError **error)
{
    for (const char *const *type = WORDS("none", "mini", "full"); *type != NULL; type++) {
        if (text_is_word(value, *type)) {
            *out_type = *type;
            return true;
        }
    }
    return fail(error, EXIT_USAGE, "expected full, mini or none, got \"%s\"", value);
}

/* Each --blame-hang- flag implies --blame-hang, and each --blame-crash- flag --blame-crash. */
static bool apply_blame(const char *name, const char *value, Options *options, GError **error)
{
    const char **type = g_str_has_prefix(name, "blame-hang") ? &options->blame.hang_dump
                                                             : &options->blame.crash_dump;
    if (g_str_has_suffix(name, "-dump-type"))
        return apply_dump_type(value, type, error);
    if (*type == NULL && !text_is_word(value, "false"))
        *type = "full";
    return !g_str_has_suffix(name, "-timeout") ||
           hang_timeout_parse(value, &options->config->settings.timeout_usec, error);
}

/* "FILE;tracelevel=LEVEL", where FILE may be a folder. */
static char *diag_path(const char *value, const char *folder)
{
    g_autofree char *path = g_strndup(value, strcspn(value, ";"));
    g_autofree char *file = g_strconcat(path, g_str_has_suffix(path, "/") ? "log.txt" : NULL, NULL);
    return g_canonicalize_filename(file, folder);
}

static bool apply_coverage(const Setting *flag, const char *value, Options *options,
                           const char *folder, GError **error)
{
    const char *name = flag->name;
    if (g_str_equal(name, "coverage-output"))
        return outputs_set_name(&options->outputs, OUTPUT_COVERAGE, value, error);
    if (g_str_equal(name, "coverage-settings") && access(value, R_OK) != 0)
        return fail_errno(error, EXIT_USAGE, "cannot read %s", value);
    if (g_str_has_suffix(name, "-without-sources") &&
        !text_matches("^(MissingAll|MissingAny|None)$", value))
        return fail(error, EXIT_USAGE, "expected MissingAll, MissingAny or None, got \"%s\"",
                    value);
    g_ptr_array_add(options->coverage_arguments, g_strconcat("--", name, NULL));
    if (flag->kind != SETTING_SWITCH)
        g_ptr_array_add(options->coverage_arguments, flag->kind == SETTING_PATH
                                                         ? g_canonicalize_filename(value, folder)
                                                         : g_strdup(value));
    return true;
}

bool dotnet_flag_is_output_level(const Flag *flag)
{
    return g_str_equal(flag->setting->name, "output") &&
           text_matches("^(minimal|normal|detailed)$", flag->value);
}

bool dotnet_flag_apply(const Flag *flag, Options *options, const char *folder, GError **error)
{
    const char *name = flag->setting->name, *value = flag->value;
    Outputs *outputs = &options->outputs;
    bool is_on = !text_matches("^(false|off|no|0|disable)$", value);
    if (g_str_equal(name, "logger"))
        return logger_apply(outputs, value, folder, error);
    if (g_str_equal(name, "verbosity"))
        return verbosity_parse(
            value, outputs->has_console_level ? &(Verbosity){0} : &outputs->verbosity, error);
    if (g_str_equal(name, "report-trx-filename")) {
        g_autofree char *logger = logger_of_option("report-trx", value);
        return outputs_set_name(outputs, OUTPUT_TRX,
                                strchr(logger, '=') != NULL ? strchr(logger, '=') + 1 : "", error);
    }
    if (g_str_has_prefix(name, "blame-"))
        return apply_blame(name, value, options, error);
    if (g_str_has_prefix(name, "coverage-") || g_str_has_prefix(name, "coverlet-"))
        return apply_coverage(flag->setting, value, options, folder, error);
    if (text_matches("^(ansi|progress)$", name) && is_on &&
        !text_matches("^(auto|on|true|yes|1|enable)$", value))
        return fail(error, EXIT_USAGE, "expected auto, on or off, got \"%s\"", value);
    if (dotnet_flag_is_output_level(flag)) {
        outputs->has_console_level |= text_is_word(value, "detailed");
        outputs->verbosity =
            text_is_word(value, "detailed") ? VERBOSITY_DETAILED : outputs->verbosity;
    } else if (g_str_equal(name, "diag")) {
        g_free(options->blame.diag_path);
        options->blame.diag_path = diag_path(value, folder);
    } else if (g_str_has_suffix(name, "ansi")) {
        outputs->is_plain = is_on == g_str_has_prefix(name, "no-");
    } else if (g_str_has_suffix(name, "progress")) {
        outputs->hides_progress = is_on == g_str_has_prefix(name, "no-");
    } else if (g_str_equal(name, "list-tests")) {
        options->lists_tests = is_on;
    } else {
        build_flag_apply(name, value, &options->build, folder);
    }
    return true;
}
