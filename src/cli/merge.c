/* lanes merge */
#include "merge/merge.h"

#include "affected/store.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/refused_options.h"
#include "project/workspace.h"

static const char *folder_of(const Settings *settings)
{
    return settings->results_folder != NULL ? settings->results_folder : DEFAULT_RESULTS_FOLDER;
}

/* So a cache of the state folder here has what every shard or worker has recorded. */
static void adopt_records(char **paths)
{
    g_autofree char *root = workspace_root();
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (; *paths != NULL; paths++)
        record_files_find(*paths, files);
    g_autofree char *state_folder = files->len > 0 ? workspace_state_folder(root, NULL) : NULL;
    if (state_folder != NULL)
        record_files_adopt(files, state_folder);
}

int command_merge(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (options_parse(&options, arguments, "merge", error) &&
        (options.targets[0] == NULL || options.rest[0] != NULL))
        fail(error, EXIT_USAGE, "expected reports, or folders of them: lanes merge shards/");
    if (*error != NULL) {
        g_auto(Options) readable;
        refused_options_read(&readable, arguments);
        merge_retract((const char *const *)arguments, folder_of(&readable.config->settings));
        return EXIT_USAGE;
    }
    const Settings *settings = &options.config->settings;
    g_auto(CiPlace) ci = ci_place(environ, settings->run_key);
    MergeRequest request = {(const char *const *)options.targets, folder_of(settings),
                            {ci.run, settings->run_key != NULL},  settings->minimum_expected_tests,
                            settings->flaky == FLAKY_PASS,        options.outputs};
    adopt_records(options.targets);
    return merge_reports(&request, error);
}
