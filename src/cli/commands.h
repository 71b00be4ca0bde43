/* The commands. Each takes the words after its name, and returns the exit code. When it sets
 * `error`, main prints that and takes the code from it. */
#pragma once
#include "base/error.h"

int command_run(char **arguments, GError **error);
int command_list(char **arguments, GError **error);

/* Writes all of `text` to stdout. A reader that has gone is no error. */
bool print_data(const GString *text, GError **error);
