/* lanes replay */
#include "base/collections.h"
#include "cli/commands.h"
#include "cli/distribution.h"
#include "cli/earlier_run.h"
#include "project/workspace.h"
#include "run/run.h"

static bool is_results(const char *word)
{
    return word != NULL && g_file_test(word, G_FILE_TEST_EXISTS) &&
           !g_regex_match_simple("\\.(dll|sln.?|..proj)$", word, G_REGEX_RAW, 0);
}

static bool is_run_id(const char *word)
{
    return word != NULL && g_regex_match_simple("^\\d{8}-\\d{6}-", word, G_REGEX_RAW, 0);
}

/* The file of the run that `word` names, or of the last one that ran tests. */
static char *find_run(const char *word, PastRun **out, GError **error)
{
    g_autoptr(GPtrArray) files = earlier_run_files(is_results(word) ? word : NULL, error);
    if (files == NULL)
        return NULL;
    if (is_results(word) && files->len > 1)
        return fail_null(error, EXIT_USAGE, "%s holds %u runs; name the log of one, such as %s",
                         word, files->len, (char *)files->pdata[0]);
    for (EACH(const char, file, files)) {
        g_autoptr(PastRun) past_run = past_run_new();
        if (is_run_id(word) && strstr(file, word) == NULL)
            continue;
        if (!earlier_run_read(file, past_run_on_event, past_run, error))
            return NULL;
        if (past_run->results->len > 0 &&
            (!past_run->is_replay || is_run_id(word) || is_results(word))) {
            *out = g_steal_pointer(&past_run);
            return g_strdup(file);
        }
    }
    return fail_null(error, EXIT_USAGE,
                     "no run%s%s that ran tests is on record here; `lanes history` shows the ids",
                     is_run_id(word) ? " " : "", is_run_id(word) ? word : "");
}

static bool refuse_lane(const Replay *replay, const PastRun *past_run, GError **error)
{
    g_autoptr(GString) lanes = g_string_new(NULL);
    for (size_t i = 0; i < replay->lanes->len; i++)
        g_string_append_printf(lanes, " %d", GPOINTER_TO_INT(replay->lanes->pdata[i]));
    if (lanes->len == 0)
        return fail(error, EXIT_USAGE,
                    "that report does not say what each lane did; give its events.jsonl");
    return fail(error, EXIT_USAGE, "expected --lane N, with a lane that ran tests in run %s:%s",
                past_run->id, lanes->str);
}

int command_replay(char **arguments, GError **error)
{
    g_auto(Options) options;
    g_autoptr(PastRun) past_run = NULL;
    if (!options_parse(&options, arguments, "replay", error))
        return EXIT_USAGE;
    bool is_local = !is_results(options.targets[0]),
         is_named = !is_local || is_run_id(options.targets[0]);
    g_autofree char *file = find_run(options.targets[0], &past_run, error);
    g_autoptr(Replay) replay = replay_new(options.own.lane);
    if (file == NULL || !earlier_run_read(file, replay_on_event, replay, error) ||
        (replay->requests->len == 0 && !refuse_lane(replay, past_run, error)) ||
        (is_local && !earlier_run_options(&options, arguments, "replay", past_run, error)) ||
        !distribution_read(&options, arguments, DISTRIBUTION_NONE, error))
        return EXIT_USAGE;

    if (!is_local)
        earlier_run_mention_options(&options, past_run);
    /* A replay leaves the results that it came from. */
    g_autofree char *root = workspace_root();
    Settings *settings = &options.config->settings;
    if (settings->results_folder == NULL)
        settings->results_folder = g_build_filename(root, WORKSPACE_STATE, "replay", NULL);
    RunRequest request = options_request(&options);
    request.replay = replay;
    request.targets += is_named;
    g_autoptr(GPtrArray) recorded = past_run_targets(past_run);
    if (is_local && request.targets[0] == NULL)
        request.targets = (const char *const *)recorded->pdata;
    return run_tests(&request, error);
}
