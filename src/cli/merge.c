/* lanes merge */
#include "intake/merge.h"

#include "cli/commands.h"
#include "cli/options.h"

int command_merge(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (!options_parse(&options, arguments, "merge", error))
        return EXIT_USAGE;
    if (options.targets[0] == NULL || options.rest[0] != NULL)
        return fail(error, EXIT_USAGE, "expected reports, or folders of them: lanes merge shards/");
    const Settings *settings = &options.config->settings;
    g_auto(CiPlace) ci = ci_place(environ, settings->run_key);
    MergeRequest request = {(const char *const *)options.targets,
                            settings->results_folder != NULL ? settings->results_folder
                                                             : DEFAULT_RESULTS_FOLDER,
                            {ci.run, settings->run_key != NULL},
                            settings->minimum_expected_tests,
                            settings->flaky == FLAKY_PASS,
                            options.outputs};
    return merge_reports(&request, error);
}
