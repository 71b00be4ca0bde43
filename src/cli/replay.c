/* lanes replay */
#include "cli/commands.h"
#include "cli/recall.h"
#include "cli/spread.h"
#include "project/workspace.h"

#include <stdio.h>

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
static char *find_run(const char *word, Record **out, GError **error)
{
    g_autoptr(GPtrArray) files = recall_files(is_results(word) ? word : NULL, error);
    if (files == NULL)
        return NULL;
    if (is_results(word) && files->len > 1) {
        fail(error, EXIT_USAGE, "%s holds %u runs; name the log of one, such as %s", word,
             files->len, (char *)files->pdata[0]);
        return NULL;
    }
    for (size_t i = 0; i < files->len; i++) {
        g_autoptr(Record) record = record_new();
        if (is_run_id(word) && strstr(files->pdata[i], word) == NULL)
            continue;
        if (!recall_read(files->pdata[i], record_on_event, record, error))
            return NULL;
        if (record->deeds->len > 0 && (!record->is_replay || is_run_id(word) || is_results(word))) {
            *out = g_steal_pointer(&record);
            return g_strdup(files->pdata[i]);
        }
    }
    fail(error, EXIT_USAGE,
         "no run%s%s that ran tests is on record here; `lanes history` shows the ids",
         is_run_id(word) ? " " : "", is_run_id(word) ? word : "");
    return NULL;
}

static bool refuse_lane(const Replay *replay, const Record *record, GError **error)
{
    g_autoptr(GString) lanes = g_string_new(NULL);
    for (size_t i = 0; i < replay->lanes->len; i++)
        g_string_append_printf(lanes, " %d", GPOINTER_TO_INT(replay->lanes->pdata[i]));
    if (lanes->len == 0)
        return fail(error, EXIT_USAGE,
                    "that report does not say what each lane did; give its events.jsonl");
    return fail(error, EXIT_USAGE, "expected --lane N, with a lane that ran tests in run %s:%s",
                record->id, lanes->str);
}

int command_replay(char **arguments, GError **error)
{
    g_auto(Options) options;
    g_autoptr(Record) record = NULL;
    if (!options_parse(&options, arguments, "replay", error))
        return EXIT_USAGE;
    bool is_local = !is_results(options.targets[0]),
         is_named = !is_local || is_run_id(options.targets[0]);
    g_autofree char *file = find_run(options.targets[0], &record, error);
    g_autoptr(Replay) replay = replay_new(options.own.lane);
    if (file == NULL || !recall_read(file, replay_on_event, replay, error) ||
        (replay->requests->len == 0 && !refuse_lane(replay, record, error)) ||
        (is_local && !recall_options(&options, arguments, "replay", record, error)) ||
        !spread_read(&options, arguments, SPREAD_NONE, error))
        return EXIT_USAGE;

    if (!is_local)
        recall_mention_options(&options, record);
    /* A replay leaves the results that it came from. */
    g_autofree char *root = workspace_root();
    Settings *settings = &options.config->settings;
    if (settings->results_folder == NULL)
        settings->results_folder = g_build_filename(root, WORKSPACE_STATE, "replay", NULL);
    RunRequest request = options_request(&options);
    request.replay = replay;
    request.targets += is_named;
    g_autoptr(GPtrArray) recorded = record_targets(record);
    if (is_local && request.targets[0] == NULL)
        request.targets = (const char *const *)recorded->pdata;
    return run_tests(&request, error);
}
