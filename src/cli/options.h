/* A command line, laid over the variables and lanes.ini. */
#pragma once
#include "cli/flags.h"
#include "run/info/request.h"

typedef struct {
    Config *config;
    char **targets, **properties, **variables, **overrides;
    char **others;    /* of `why` */
    char **own_words; /* that it was parsed from, if they are not the process's */
    char **rest;      /* borrowed: what follows `--` */
    char *rerun_options;
    bool json;
    OwnSettings own;
    Outputs outputs;
    GPtrArray *coverage_arguments; /* for an extension of MTP */

    /* From distribution_read. */
    Shard shard;
    Durations *durations;
    QueueUrl *queue;
    char *queue_key;
    CiPlace ci;
} Options;

/* `arguments` follow the name of that command. Clear the options on failure too. */
bool options_parse(Options *options, char **arguments, const char *name, GError **error);

bool options_apply_flag(const Flag *flag, Options *options, const char *folder, GError **error);

/* Without a folder of lanes' own settings, the runsettings' ResultsDirectory holds. */
void options_take_results_folder(Settings *settings, char **overrides);

void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

RunRequest options_request(const Options *options);
