/* lanes why */
#include "cli/commands.h"
#include "cli/recall.h"
#include "cli/spread.h"
#include "diagnose/inquiry.h"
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
static bool find_record(const Options *options, Record **out, GError **error)
{
    const char *from = options->own.from;
    g_autoptr(GPtrArray) files = recall_files(from, error);
    for (size_t i = 0; files != NULL && i < files->len; i++) {
        g_autoptr(Record) record = record_new();
        /* A log of this work tree that cannot be read is another version's. */
        if (!recall_read(files->pdata[i], record_on_event, record, from != NULL ? error : NULL) &&
            from != NULL)
            return false;
        const Deed *failure = record_failure(record, options->targets[0]);
        bool is_sure = failure != NULL && deed_match(failure, options->targets[0]) > MATCH_PART;
        if (is_sure || (failure != NULL && *out == NULL)) {
            g_clear_pointer(out, record_free);
            *out = g_steal_pointer(&record);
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
    g_autoptr(Record) record = NULL;
    if (!options_parse(&options, arguments, "why", error) || !check_usage(&options, error) ||
        !find_record(&options, &record, error))
        return EXIT_USAGE;
    bool is_local = record != NULL && options.own.from == NULL;
    if ((is_local && !recall_options(&options, arguments, "why", record, error)) ||
        !spread_read(&options, arguments, SPREAD_NONE, error))
        return EXIT_USAGE;

    if (options.own.from != NULL)
        recall_mention_options(&options, record);
    RunRequest request = options_request(&options);
    request.targets++;
    g_autoptr(GPtrArray) recorded =
        is_local && request.targets[0] == NULL ? record_targets(record) : NULL;
    if (recorded != NULL)
        request.targets = (const char *const *)recorded->pdata;
    g_autoptr(GString) text = g_string_new(NULL);
    Inquiry inquiry = {options.targets[0],
                       record,
                       options.own.budget_usec,
                       options.own.allow_outside,
                       options.own.trial,
                       (const char *const *)options.others,
                       text};
    bool is_answered = inquiry_run(&inquiry, request, error);
    g_autoptr(json_t) document = inquiry.document;
    return is_answered && (options.json ? print_json(document, error) : print_data(text, error))
               ? inquiry.code
               : EXIT_SETUP;
}
