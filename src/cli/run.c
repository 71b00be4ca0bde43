/* lanes run */
#include "cli/commands.h"
#include "cli/options.h"

int command_run(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (options_parse(&options, arguments, NULL, error) && options.json)
        fail(error, EXIT_USAGE,
             "--json is not for `lanes run`, which writes summary.json and events.jsonl");
    if (*error != NULL) {
        run_record_refusal(*error);
        return EXIT_USAGE;
    }
    RunRequest request = options_request(&options);
    return run_tests(&request, error);
}
