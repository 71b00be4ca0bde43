/* lanes run */
#include "run/run.h"
#include "cli/commands.h"
#include "cli/distribution.h"
#include "cli/refused_options.h"
#include "report/summary.h"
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
    bool is_parsed = options_parse(&options, arguments, "run", error);
    if (is_parsed && options.lists_tests)
        return command_list(arguments, error);
    g_autoptr(GString) summary = g_string_new(NULL);
    int code = EXIT_USAGE;
    if (is_parsed && distribution_read(&options, arguments, DISTRIBUTION_ALL, error)) {
        RunRequest request = options_request(&options);
        request.summary = options.json ? summary : NULL;
        code = run_tests(&request, error);
    } else {
        record_refusal(arguments, *error);
    }
    if (options.json && summary->len == 0)
        summary_append_error(summary, *error);
    print_data(summary, NULL);
    return code;
}
