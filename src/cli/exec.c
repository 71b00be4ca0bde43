/* lanes exec */
#include "cli/commands.h"
#include "cli/distribution.h"
#include "run/run.h"

int command_exec(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (!options_parse(&options, arguments, "exec", error) ||
        !distribution_read(&options, arguments, DISTRIBUTION_NONE, error))
        return EXIT_USAGE;
    if (options.targets[0] != NULL || options.rest[0] == NULL)
        return fail(error, EXIT_USAGE, "expected `--` and a command: lanes exec -- psql");
    options.config->settings.jobs = 1;
    options.config->settings.run_timeout_usec = 0;
    RunRequest request = options_request(&options);
    return run_exec(&request, options.rest, error);
}
