/* lanes run */
#include "run/run.h"
#include "cli/commands.h"
#include "cli/distribution.h"
#include "cli/refused_options.h"
#include "run/refusal.h"

static void record_refusal(char **arguments, const GError *reason)
{
    g_auto(Options) options;
    if (refused_options_read(&options, arguments))
        run_retract_reports(&options.config->settings, options.shard, &options.outputs, reason);
    run_record_refusal(reason);
}

int command_run(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (options_parse(&options, arguments, "run", error) &&
        distribution_read(&options, arguments, DISTRIBUTION_ALL, error) && options.json)
        fail(error, EXIT_USAGE,
             "--json is not for `lanes run`, which writes summary.json and events.jsonl");
    if (*error != NULL) {
        record_refusal(arguments, *error);
        return EXIT_USAGE;
    }
    RunRequest request = options_request(&options);
    return run_tests(&request, error);
}
