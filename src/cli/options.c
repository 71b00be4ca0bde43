#include "cli/options.h"

#include "base/collections.h"
#include "base/text.h"
#include "cli/config_file.h"
#include "cli/dotnet_flags.h"
#include "cli/saved_values.h"
#include "cli/stray_values.h"
#include "config/loggers.h"
#include "formats/runsettings.h"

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
    return dotnet_flag_apply(flag->setting, flag->value, settings, &options->outputs,
                             options->coverage_arguments, folder, error);
}

static bool apply_flags(const GArray *flags, Options *options, const char *folder, GError **error)
{
    g_auto(GStrv) filters = values_of(flags, "filter");
    g_auto(GStrv) collectors = values_of(flags, "collect");
    if (g_strv_length(filters) > 1)
        return fail(error, EXIT_USAGE, "--filter is given twice; join the two with & or |");
    if (g_strv_length(collectors) > 1)
        return fail(error, EXIT_USAGE,
                    "--collect is given twice; lanes runs only \"XPlat Code Coverage\"");
    for (EACH_AT(const Flag, flag, flags)) {
        if (flag->setting != NULL && !options_apply_flag(flag, options, folder, error)) {
            g_prefix_error(error, "--%s: ", flag->setting->name);
            return false;
        }
    }
    if (options->config->settings.verbose && options->outputs.verbosity < VERBOSITY_NORMAL)
        options->outputs.verbosity = VERBOSITY_NORMAL;
    return true;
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
    static const char *const kept[] = {"configuration", "settings",           "config",  "no-build",
                                       "no-restore",    "isolation",          "timeout", "network",
                                       "threads",       "blame-hang-timeout", NULL};
    GString *out = g_string_new(NULL);
    for (EACH_AT(const Flag, flag, flags)) {
        if (flag->setting == NULL || !g_strv_contains(kept, flag->setting->name))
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

static GArray *read_words(Options *options, char **arguments, const Command *command,
                          GError **error)
{
    *options = (Options){0};
    GArray *flags = flags_parse(&arguments, command, error);
    if (flags == NULL)
        return NULL;
    g_auto(GStrv) json = values_of(flags, "json");
    *options = (Options){.targets = values_of(flags, NULL),
                         .properties = values_of(flags, "property"),
                         .variables = values_of(flags, "environment"),
                         .overrides = join_overrides(arguments),
                         .others = values_of(flags, "other"),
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
    options->config =
        command->is_unconfigured
            ? config_new()
            : config_load(files[0] != NULL ? files[g_strv_length(files) - 1] : NULL, error);
    if (options->config == NULL || !stray_values_check(flags, command, options->config, error) ||
        (!command->is_unconfigured &&
         !settings_apply_variables(&options->config->settings, environ, folder, error)) ||
        !apply_flags(flags, options, folder, error))
        return false;
    if (command->run == command_run)
        options_take_results_folder(&options->config->settings, options->overrides);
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
                        .outputs = options->outputs,
                        .coverage_arguments = options->coverage_arguments,
                        .shard = options->shard,
                        .durations = options->durations,
                        .queue = options->queue,
                        .queue_key = options->queue_key,
                        .ci = options->ci};
}
