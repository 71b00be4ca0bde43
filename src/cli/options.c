#include "cli/options.h"

#include "base/collections.h"
#include "base/text.h"
#include "cli/build_flags.h"
#include "cli/config_file.h"
#include "cli/dotnet_flags.h"
#include "cli/platform_flags.h"
#include "cli/saved_values.h"
#include "cli/stray_values.h"
#include "config/loggers.h"
#include "drivers/debugger.h"
#include "formats/mtp_options.h"
#include "formats/runsettings.h"
#include "formats/saved_text.h"
#include "project/targets.h"
#include "schedule/units.h"

#include <string.h>
#include <unistd.h>

/* The shell splits TestRunParameters.Parameter(name="a", value="b") at its blank. */
static char **join_overrides(char **arguments)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; *arguments != NULL; arguments++) {
        bool is_cut = g_str_has_prefix(*arguments, "TestRunParameters.") &&
                      g_str_has_suffix(*arguments, ",") && arguments[1] != NULL;
        g_autofree char *whole = g_strconcat(arguments[0], is_cut ? arguments[1] : NULL, NULL);
        g_strv_builder_add(builder, whole);
        arguments += is_cut;
    }
    return g_strv_builder_end(builder);
}

static char **values_of(const GArray *flags, const char *name)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (EACH_AT(const Flag, flag, flags))
        if (g_strcmp0(flag->setting != NULL ? flag->setting->name : NULL, name) == 0)
            g_strv_builder_add(builder, flag->value);
    return g_strv_builder_end(builder);
}

static bool check_pairs(char **pairs, GError **error)
{
    for (int i = 0; pairs[i] != NULL; i++)
        if (strchr(pairs[i], '=') == NULL || pairs[i][0] == '=')
            return fail(error, EXIT_USAGE, "-e number %d: expected NAME=value, as one word", i + 1);
    return true;
}

bool options_apply_flag(const Flag *flag, Options *options, const char *folder, GError **error)
{
    Settings *settings = &options->config->settings;
    if (flag->is_own)
        return setting_apply(flag->setting, &options->own, flag->value, folder, error);
    if (setting_named(flag->setting->name) != NULL)
        return setting_apply(flag->setting, settings, flag->value, folder, error);
    if (flag->setting == &msbuild_word)
        return msbuild_switch_apply(flag->value, &options->build, settings, error);
    return flag->setting == &platform_word || dotnet_flag_apply(flag, options, folder, error);
}

/* NULL when the flag is not given. */
static const char *last_value(const GArray *flags, const char *name)
{
    const char *value = NULL;
    for (EACH_AT(const Flag, flag, flags))
        if (flag->setting != NULL && g_str_equal(flag->setting->name, name))
            value = flag->value;
    return value;
}

static void replace_words(char ***words, GStrvBuilder *builder)
{
    g_strfreev(*words);
    *words = g_strv_builder_end(builder);
}

static bool add_test_modules(const GArray *flags, Options *options, const char *folder,
                             GError **error)
{
    const char *patterns = last_value(flags, "test-modules"),
               *given = last_value(flags, "root-directory");
    g_autofree char *root = g_canonicalize_filename(given != NULL ? given : ".", folder);
    g_autoptr(GStrvBuilder) targets = g_strv_builder_new();
    g_strv_builder_addv(targets, (const char **)options->targets);
    if (patterns != NULL && !targets_match_modules(patterns, root, targets, error))
        return fail_prefix(error, "--test-modules: ");
    replace_words(&options->targets, targets);
    return true;
}

static bool add_platform_options(const GArray *flags, Options *options, GError **error)
{
    g_auto(GStrv) words = values_of(flags, platform_word.name);
    g_autoptr(GStrvBuilder) overrides = g_strv_builder_new();
    g_strv_builder_addv(overrides, (const char **)options->overrides);
    if (!platform_options_apply(words, &options->outputs, overrides, error))
        return false;
    replace_words(&options->overrides, overrides);
    return true;
}

/* --coverage-output names the report in the format that is asked for. */
static void name_microsofts_report(Outputs *outputs, const char *format)
{
    if (format != NULL ? text_matches("^(coverage|xml)$", format)
                       : text_matches("\\.coverage$", outputs->names[OUTPUT_COVERAGE]))
        outputs->names[OUTPUT_MICROSOFT] = g_steal_pointer(&outputs->names[OUTPUT_COVERAGE]);
}

/* A debugger needs a host with the machine's process ids, and may hold it for any time. */
static void settle_debugging(Options *options)
{
    Settings *settings = &options->config->settings;
    settings->debug |=
        debugger_variable(environ) != NULL || debugger_variable(options->variables) != NULL;
    if (!settings->debug)
        return;
    settings->jobs = 1;
    settings->split = SPLIT_ASSEMBLY;
    settings->hosts = HOSTS_FRESH;
    settings->isolation = ISOLATION_OFF;
    settings->timeout_usec = settings->run_timeout_usec = settings->wait_timeout_usec = 0;
    g_ptr_array_set_size(options->config->timeouts, 0);
    settings->live_output = options->outputs.hides_progress = true;
}

static bool apply_flags(const GArray *flags, Options *options, const char *folder, GError **error)
{
    g_auto(GStrv) filters = values_of(flags, "filter");
    g_auto(GStrv) collectors = values_of(flags, "collect");
    if (g_strv_length(filters) > 1)
        return fail(error, EXIT_USAGE, "--filter is given twice; join the two with & or |");

    for (EACH_AT(const Flag, flag, flags)) {
        if (flag->setting != NULL && !options_apply_flag(flag, options, folder, error)) {
            if (flag->setting != &msbuild_word)
                g_prefix_error(error, "--%s: ", flag->setting->name);
            return false;
        }
    }
    if (g_strv_length(collectors) > 1) {
        g_free(options->config->settings.collect);
        options->config->settings.collect = g_strjoinv("\n", collectors);
    }
    name_microsofts_report(&options->outputs, last_value(flags, "coverage-output-format"));
    if (options->config->settings.verbose && options->outputs.verbosity < VERBOSITY_NORMAL)
        options->outputs.verbosity = VERBOSITY_NORMAL;
    return add_test_modules(flags, options, folder, error) &&
           add_platform_options(flags, options, error) &&
           build_flags_set_runtime(&options->build, last_value(flags, "runtime"),
                                   last_value(flags, "arch"), last_value(flags, "os"), error);
}

static void append_word(GString *out, const char *word)
{
    g_autofree char *quoted = text_shell_word(word);
    g_string_append_printf(out, " %s", quoted);
}

static void append_saved(GString *out, const char *flag, char **words, ValuesKind kind)
{
    for (; *words != NULL; words++) {
        g_autofree char *word = saved_values_store(*words, kind);
        append_word(g_string_append(out, flag), word);
    }
}

static char *rerun_options(const GArray *flags, const Options *options)
{
    static const char *const kept[] = {"configuration",
                                       "settings",
                                       "config",
                                       "no-build",
                                       "no-restore",
                                       "isolation",
                                       "timeout",
                                       "network",
                                       "threads",
                                       "blame-hang-timeout",
                                       "output",
                                       "artifacts-path",
                                       "runtime",
                                       "arch",
                                       "os",
                                       "test-adapter-path",
                                       "no-launch-profile",
                                       "no-launch-profile-arguments",
                                       NULL};
    GString *out = g_string_new(NULL);
    for (EACH_AT(const Flag, flag, flags)) {
        if (flag->setting == NULL || !g_strv_contains(kept, flag->setting->name) ||
            dotnet_flag_is_output_level(flag))
            continue;
        g_string_append_printf(out, " --%s", flag->setting->name);
        if (flag->setting->kind == SETTING_SWITCH)
            g_string_append(out, strcmp(flag->value, "true") == 0 ? "" : "=false");
        else
            append_word(out, flag->value);
    }
    append_saved(out, " --property", options->properties, VALUES_OF_PROPERTIES);
    append_saved(out, " --environment", options->variables, VALUES_OF_VARIABLE);
    g_string_append(out, options->overrides[0] != NULL ? " --" : "");
    append_saved(out, "", options->overrides, VALUES_OF_SETTING);
    return g_string_free(out, false);
}

static bool restore_values(Options *options, const Command *command, GError **error)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    saved_values_restore(&options->properties, VALUES_OF_PROPERTIES, missing);
    saved_values_restore(&options->variables, VALUES_OF_VARIABLE, missing);
    if (command->flags == NULL)
        saved_values_restore(&options->overrides, VALUES_OF_SETTING, missing);
    return missing->len == 0 || saved_values_refuse(missing, error);
}

/* As in `dotnet`, @FILE stands for the words in that file. */
static char **expand_response_files(char **arguments)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (; *arguments != NULL && !g_str_equal(*arguments, "--"); arguments++) {
        g_autofree char *bytes = NULL;
        size_t length;
        g_autofree char *text =
            **arguments == '@' && g_file_get_contents(*arguments + 1, &bytes, &length, NULL)
                ? saved_text_decode(bytes, length)
                : NULL;
        g_auto(GStrv) words = text != NULL ? response_file_split(text) : NULL;
        g_strv_builder_addv(all, words != NULL ? (const char **)words
                                               : (const char *[]){*arguments, NULL});
    }
    g_strv_builder_addv(all, (const char **)arguments);
    return g_strv_builder_end(all);
}

static GArray *read_words(Options *options, char **arguments, const Command *command,
                          GError **error)
{
    *options = (Options){.json = g_strv_contains((const char *const *)arguments, "--json")};
    if (command->flags == NULL)
        arguments = options->expanded = expand_response_files(arguments);
    GArray *flags = flags_parse(&arguments, command, error);
    if (flags == NULL)
        return NULL;
    g_auto(GStrv) json = values_of(flags, "json");
    *options = (Options){.targets = values_of(flags, NULL),
                         .properties = values_of(flags, "property"),
                         .variables = values_of(flags, "environment"),
                         .overrides = join_overrides(arguments),
                         .others = values_of(flags, "other"),
                         .expanded = options->expanded,
                         .rest = arguments,
                         .json = json[0] != NULL,
                         .coverage_arguments = g_ptr_array_new_with_free_func(g_free),
                         .own = {.top = TOP_USUAL, .budget_usec = USUAL_BUDGET_USEC, .trial = -1}};
    return flags;
}

void options_take_results_folder(Settings *settings, char **overrides)
{
    if (settings->results_folder != NULL)
        return;
    /* The run itself reports a file that cannot be read. */
    g_autofree char *bytes = NULL;
    size_t length = 0;
    if (settings->runsettings != NULL)
        g_file_get_contents(settings->runsettings, &bytes, &length, NULL);
    settings->results_folder = runsettings_results_folder(bytes, length, settings->runsettings,
                                                          (const char *const *)overrides);
}

bool options_parse(Options *options, char **arguments, const char *name, GError **error)
{
    const Command *command = command_named(name, NULL);
    g_autoptr(GArray) flags = read_words(options, arguments, command, error);
    if (flags == NULL || !check_pairs(options->variables, error) ||
        !restore_values(options, command, error))
        return false;
    g_auto(GStrv) files = values_of(flags, "config");
    g_autofree char *folder = g_get_current_dir();
    options->config_file = files[0] != NULL ? g_strdup(files[g_strv_length(files) - 1]) : NULL;
    options->config =
        command->is_unconfigured ? config_new() : config_load(options->config_file, error);
    if (options->config == NULL || !stray_values_check(flags, command, options->config, error) ||
        (!command->is_unconfigured &&
         !settings_apply_variables(&options->config->settings, environ, folder, error)) ||
        !apply_flags(flags, options, folder, error))
        return false;
    Settings *settings = &options->config->settings;
    if (command->run == command_run || command->run == command_watch) {
        options_take_results_folder(settings, options->overrides);
        settle_debugging(options);
        options->outputs.is_json = options->json;
    } else {
        settings->debug = false;
    }
    if (settings->live_output) {
        options->outputs.verbosity = VERBOSITY_DETAILED;
        options->outputs.has_console_level = true;
    }
    values_add_secrets(options->properties, VALUES_OF_PROPERTIES);
    values_add_secrets(options->variables, VALUES_OF_VARIABLE);
    values_add_secrets(command->flags == NULL ? options->overrides : NULL, VALUES_OF_SETTING);
    config_add_secrets(options->config);
    options->rerun_options =
        command->prints_commands ? rerun_options(flags, options) : g_strdup("");
    return true;
}

void options_clear(Options *options)
{
    config_free(options->config);
    g_free(options->config_file);
    g_strfreev(options->targets);
    g_strfreev(options->properties);
    g_strfreev(options->variables);
    g_strfreev(options->overrides);
    g_free(options->rerun_options);
    g_free(options->own.output);
    g_free(options->own.from);
    g_free(options->own.other);
    g_free(options->own.steps);
    outputs_clear(&options->outputs);
    g_clear_pointer(&options->coverage_arguments, g_ptr_array_unref);
    g_strfreev(options->others);
    g_strfreev(options->expanded);
    build_flags_clear(&options->build);
    g_free(options->blame.diag_path);
    g_strfreev(options->own_words);
    g_clear_pointer(&options->durations, durations_free);
    g_clear_pointer(&options->queue, queue_url_free);
    g_free(options->queue_key);
    ci_place_clear(&options->ci);
}

RunRequest options_request(const Options *options)
{
    return (RunRequest){.config = options->config,
                        .targets = (const char *const *)options->targets,
                        .properties = (const char *const *)options->properties,
                        .variables = (const char *const *)options->variables,
                        .overrides = (const char *const *)options->overrides,
                        .rerun_options = options->rerun_options,
                        .build = options->build,
                        .blame = options->blame,
                        .outputs = options->outputs,
                        .coverage_arguments = options->coverage_arguments,
                        .shard = options->shard,
                        .durations = options->durations,
                        .queue = options->queue,
                        .queue_key = options->queue_key,
                        .ci = options->ci};
}
