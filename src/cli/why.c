/* lanes why */
#include "diagnose/why.h"
#include "cli/commands.h"
#include "cli/distribution.h"
#include "cli/earlier_run.h"
#include "model/trial.h"

static bool check_usage(const Options *options, GError **error)
{
    int trial = options->own.trial;
    bool takes_others = trial >= TRIAL_AFTER && trial <= TRIAL_LANE;
    if (options->targets[0] == NULL || options->targets[0][0] == '\0')
        return fail(error, EXIT_USAGE, "expected a test: lanes why Shop.CartTests.Totals");
    if (takes_others != (options->others[0] != NULL))
        return fail(error, EXIT_USAGE, "--other TEST goes with --try after, with, threads or lane");
    return true;
}

/* The newest run with a failure of that name, or else of a name that holds it; or NULL. */
static bool find_record(const Options *options, PastRun **out, GError **error)
{
    const char *from = options->own.from;
    g_autoptr(GPtrArray) files = earlier_run_files(from, error);
    for (size_t i = 0; files != NULL && i < files->len; i++) {
        g_autoptr(PastRun) past_run = past_run_new();
        /* A log of this work tree that cannot be read is another version's. */
        if (!earlier_run_read(files->pdata[i], past_run_on_event, past_run,
                              from != NULL ? error : NULL) &&
            from != NULL)
            return false;
        /* The paths of a run from elsewhere say nothing here. */
        if (from == NULL)
            past_run_keep_to(past_run, (const char *const *)options->targets + 1);
        const PastResult *failure = past_run_failure(past_run, options->targets[0]);
        bool is_sure = failure != NULL &&
                       past_result_match(past_run, failure, options->targets[0]) > MATCH_PART;
        if (is_sure || (failure != NULL && *out == NULL)) {
            g_clear_pointer(out, past_run_free);
            *out = g_steal_pointer(&past_run);
        }
        if (is_sure)
            return true;
    }
    return files != NULL &&
           (from == NULL || *out != NULL ||
            fail(error, EXIT_USAGE,
                 "%s has no failure of a test named \"%s\"; leave out --from to provoke one", from,
                 options->targets[0]));
}

int command_why(char **arguments, GError **error)
{
    g_auto(Options) options;
    g_autoptr(PastRun) past_run = NULL;
    if (!options_parse(&options, arguments, "why", error) || !check_usage(&options, error) ||
        !find_record(&options, &past_run, error))
        return EXIT_USAGE;
    bool is_local = past_run != NULL && options.own.from == NULL;
    if ((is_local && !earlier_run_options(&options, arguments, "why", past_run, error)) ||
        !distribution_read(&options, arguments, DISTRIBUTION_NONE, error))
        return EXIT_USAGE;

    if (options.own.from != NULL)
        earlier_run_mention_options(&options, past_run);
    RunRequest request = options_request(&options);
    request.targets++;
    g_autoptr(GPtrArray) recorded =
        is_local && request.targets[0] == NULL ? past_run_targets(past_run) : NULL;
    if (recorded != NULL)
        request.targets = (const char *const *)recorded->pdata;
    g_autoptr(GString) text = g_string_new(NULL);
    const OwnSettings *own = &options.own;
    Why why = {options.targets[0], past_run,   own->budget_usec,
               own->allow_outside, own->trial, .others = (const char *const *)options.others,
               .text = text};
    bool is_answered = why_run(&why, request, error);
    g_autoptr(json_t) document = why.document;
    bool is_printed =
        is_answered && print_answer(options.json, document, text, error) == EXIT_PASSED;
    return is_printed ? why.code : EXIT_SETUP;
}
