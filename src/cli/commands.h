/* The commands. Each takes the words after its name, and returns the exit code. When it sets
 * `error`, main prints that and takes the code from it. */
#pragma once
#include "base/error.h"
#include "base/json.h"

int command_run(char **arguments, GError **error);
int command_list(char **arguments, GError **error);
int command_why(char **arguments, GError **error);
int command_replay(char **arguments, GError **error);
int command_history(char **arguments, GError **error);
int command_durations(char **arguments, GError **error);
int command_plan(char **arguments, GError **error);
int command_merge(char **arguments, GError **error);
int command_exec(char **arguments, GError **error);
int command_doctor(char **arguments, GError **error);
int command_lock(char **arguments, GError **error);
int command_status(char **arguments, GError **error);
int command_wait(char **arguments, GError **error);
int command_cancel(char **arguments, GError **error);

/* Writes all of `text` to stdout. A reader that has gone is no error. */
bool print_data(const GString *text, GError **error);
bool print_json(const json_t *document, GError **error);
