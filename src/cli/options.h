/* The command line of `lanes run` and `lanes list`, laid over the variables and lanes.ini. */
#pragma once
#include "run/run.h"

typedef struct {
    Config *config;
    char **targets, **properties, **variables, **overrides;
    char *rerun_options;
    bool json;
} Options;

/* `arguments` follow the command's name. Clear the options on failure too. */
bool options_parse(Options *options, char **arguments, GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

RunRequest options_request(const Options *options);
