/* A command line, laid over the variables and lanes.ini. */
#pragma once
#include "cli/flags.h"
#include "run/info/request.h"

typedef struct {
    Config *config;
    char *config_file; /* as --config names it; or NULL */
    char **targets, **properties, **variables, **overrides;
    char **others;    /* of `why` */
    char **own_words; /* that it was parsed from, if they are not the process's */
    char **expanded;  /* its words, with those of its response files */
    char **rest;      /* borrowed: what follows `--` */
    char *rerun_options;
    bool json, lists_tests;
    BuildFlags build;
    BlameFlags blame;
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
