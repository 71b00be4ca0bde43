#include "cli/dotnet_flags.h"

#include "base/text.h"
#include "config/collect.h"
#include "config/loggers.h"

#include <unistd.h>

const Setting dotnet_flags[] = {
    {"logger", 'l', SETTING_TEXT, 0, "LOGGER",
     "trx, junit or html, with ;LogFileName=; or console"},
    {"verbosity", 'v', SETTING_TEXT, 0, "quiet|minimal|normal|detailed",
     "normal lists every test, and detailed adds its output"},
    {"blame-hang-timeout", 0, SETTING_TEXT, 0, "TIME", "--timeout; a bare number is milliseconds"},
    {"coverage-output", 0, SETTING_TEXT, 0, "FILE", "another name for coverage.cobertura.xml"},
    {"nologo", 0, SETTING_SWITCH},
    {"blame", 0, SETTING_SWITCH},
    {"blame-hang", 0, SETTING_SWITCH},
    {"blame-hang-dump-type", 0, SETTING_TEXT, 0, "none"},
    {"report-trx", 0, SETTING_SWITCH},
    {"report-trx-filename", 0, SETTING_TEXT, 0, "FILE"},
    {"coverage-output-format", 0, SETTING_TEXT, 0, "cobertura"},
    {"coverage-settings", 0, SETTING_PATH, 0, "FILE"},
    {"coverlet-output-format", 0, SETTING_TEXT, 0, "cobertura"},
    {"coverlet-include", 0, SETTING_TEXT, 0, "FILTER"},
    {"coverlet-exclude", 0, SETTING_TEXT, 0, "FILTER"},
    {"coverlet-exclude-by-file", 0, SETTING_TEXT, 0, "PATTERN"},
    {"coverlet-exclude-by-attribute", 0, SETTING_TEXT, 0, "NAME"},
    {"coverlet-does-not-return-attribute", 0, SETTING_TEXT, 0, "NAME"},
    {"coverlet-exclude-assemblies-without-sources", 0, SETTING_TEXT, 0, "MODE"},
    {"coverlet-threshold", 0, SETTING_TEXT, 0, "PERCENT"},
    {"coverlet-threshold-type", 0, SETTING_TEXT, 0, "line|branch|method"},
    {"coverlet-threshold-stat", 0, SETTING_TEXT, 0, "minimum|average|total"},
    {"coverlet-single-hit", 0, SETTING_SWITCH},
    {"coverlet-include-test-assembly", 0, SETTING_SWITCH},
    {"coverlet-skip-auto-props", 0, SETTING_SWITCH},
    {NULL},
};

static const struct {
    const char *spellings, *instead;
} refused[] = {
    {"--blame-crash --blame-crash-dump-type --blame-crash-collect-always",
     "lanes always names the test that crashed its host; for a dump, pass "
     "-e DOTNET_DbgEnableMiniDump=1"},
    {"--list-tests -t", "use `lanes list`"},
    {"--output -o --artifacts-path --runtime -r --arch -a --os",
     "run `dotnet build` with it, then give lanes the built dll"},
    {"--test-adapter-path",
     "pass -p:VSTestTestAdapterPath=FOLDER, or reference the adapter's package"},
    {"--diag -d", "each host's output is kept in lane-N/console.log in the results"},
    {"--project --solution --test-modules", "give the path alone, with no flag before it"},
    {"--interactive", "run `dotnet restore --interactive` first"},
    {"--disable-build-servers", "lanes never starts one"},
    {"--coverlet-file-prefix", "name the file with --coverage-output"},
    {"--coverlet-include-directory",
     "only a test project's output folder is private to a lane, so copy those assemblies there"},
};

const char *dotnet_flag_refusal(const char *spelling)
{
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_auto(GStrv) spellings = g_strsplit(refused[i].spellings, " ", -1);
        if (g_strv_contains((const char *const *)spellings, spelling))
            return refused[i].instead;
    }
    return NULL;
}

bool dotnet_flag_apply(const Setting *flag, const char *value, Settings *settings, Outputs *outputs,
                       GPtrArray *coverage_arguments, const char *folder, GError **error)
{
    const char *name = flag->name;
    if (strcmp(name, "logger") == 0)
        return logger_apply(outputs, value, folder, error);
    if (strcmp(name, "verbosity") == 0)
        return verbosity_parse(
            value, outputs->has_console_level ? &(Verbosity){0} : &outputs->verbosity, error);
    if (strcmp(name, "report-trx-filename") == 0)
        return outputs_set_name(outputs, OUTPUT_TRX, value, error);
    if (strcmp(name, "coverage-output") == 0)
        return outputs_set_name(outputs, OUTPUT_COVERAGE, value, error);
    if (strcmp(name, "blame-hang-timeout") == 0)
        return hang_timeout_parse(value, &settings->timeout_usec, error);
    if (strcmp(name, "blame-hang-dump-type") == 0)
        return g_ascii_strcasecmp(value, "none") == 0 ||
               fail(error, EXIT_USAGE,
                    "lanes takes no dump, but prints the stacks of a test that hangs; give none");
    if (strcmp(name, "coverage-settings") == 0 && access(value, R_OK) != 0)
        return fail_errno(error, EXIT_USAGE, "cannot read %s", value);
    if (g_str_has_suffix(name, "-without-sources") &&
        !text_matches("^(MissingAll|MissingAny|None)$", value))
        return fail(error, EXIT_USAGE, "expected MissingAll, MissingAny or None, got \"%s\"",
                    value);
    if (!g_str_has_prefix(name, "coverage-") && !g_str_has_prefix(name, "coverlet-"))
        return true;
    g_ptr_array_add(coverage_arguments, g_strconcat("--", name, NULL));
    if (flag->kind != SETTING_SWITCH)
        g_ptr_array_add(coverage_arguments, flag->kind == SETTING_PATH
                                                ? g_canonicalize_filename(value, folder)
                                                : g_strdup(value));
    return true;
}
