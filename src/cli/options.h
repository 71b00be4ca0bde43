/* A command line, laid over the variables and lanes.ini. */
#pragma once
#include "run/run.h"

typedef struct {
    Config *config;
    char **targets, **properties, **variables, **overrides;
    char **rest; /* borrowed: what follows `--` */
    char *rerun_options;
    bool json;
} Options;

/* `arguments` follow the command's name. `accepted` names the flags that the command takes; NULL is
 * all. Clear the options on failure too. */
bool options_parse(Options *options, char **arguments, const char *const *accepted, GError **error);

/* The same with no variable, no lanes.ini and no default for a timeout. */
bool options_parse_alone(Options *options, char **arguments, const char *const *accepted,
                         GError **error);

void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

RunRequest options_request(const Options *options);
