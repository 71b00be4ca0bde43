/* Reads a command line into Options. */
#pragma once
#include "cli/option_values.h"

/* `arguments` follow the name of that command. Clear the options on failure too. */
bool options_parse(Options *options, char **arguments, const char *name, GError **error);

bool options_apply_flag(const Flag *flag, Options *options, const char *folder, GError **error);

/* Without a folder of lanes' own settings, the runsettings' ResultsDirectory holds. */
void options_take_results_folder(Settings *settings, char **overrides);

void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

RunRequest options_request(const Options *options);
