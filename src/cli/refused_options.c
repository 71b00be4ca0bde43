#include "cli/refused_options.h"

#include "base/collections.h"
#include "cli/config_file.h"

#include <unistd.h>

/* The flags that can be read, whatever is wrong with the others. */
static GArray *readable_flags(char **arguments)
{
    GArray *flags = g_array_new(false, false, sizeof(Flag));
    for (; *arguments != NULL && !g_str_equal(*arguments, "--"); arguments++) {
        char *words[] = {arguments[0], NULL, NULL};
        g_autoptr(GArray) read = flags_parse(&(char **){words}, command_named("run", NULL), NULL);
        words[1] = arguments[1];
        if (read == NULL)
            read = flags_parse(&(char **){words}, command_named("run", NULL), NULL);
        if (read != NULL && g_array_index(read, Flag, 0).setting != NULL)
            g_array_append_val(flags, g_array_index(read, Flag, 0));
    }
    return flags;
}

/* The same for the one key of a lanes.ini. */
static void read_results_key(const GArray *flags, Settings *settings)
{
    g_autofree char *path = config_find_nearest();
    for (EACH_AT(const Flag, flag, flags)) {
        if (g_str_equal(flag->setting->name, "config")) {
            g_free(path);
            path = g_canonicalize_filename(flag->value, NULL);
        }
    }
    g_autofree char *text = NULL;
    if (path == NULL || !g_file_get_contents(path, &text, NULL, NULL))
        return;
    g_auto(GStrv) parts = g_regex_split_simple("^\\h*results-directory\\h*=\\h*(.*?)\\s*$", text,
                                               G_REGEX_RAW | G_REGEX_MULTILINE, 0);
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_strv_length(parts) > 1)
        setting_apply(setting_named("results-directory"), settings, parts[1], folder, NULL);
}

bool refused_options_read(Options *options, char **arguments)
{
    g_autofree char *here = g_get_current_dir();
    g_autoptr(GArray) flags = readable_flags(arguments);
    *options =
        (Options){config_new(), .coverage_arguments = g_ptr_array_new_with_free_func(g_free)};
    Settings *settings = &options->config->settings;
    read_results_key(flags, settings);
    for (char **variable = environ; *variable != NULL; variable++)
        settings_apply_variables(settings, (char *[]){*variable, NULL}, here, NULL);
    for (EACH_AT(const Flag, flag, flags))
        options_apply_flag(flag, options, here, NULL);
    char **overrides = arguments;
    while (*overrides != NULL && !g_str_equal(*overrides++, "--"))
        continue;
    options_take_results_folder(settings, overrides);
    return settings->shard == NULL || shard_parse(settings->shard, environ, &options->shard, NULL);
}
