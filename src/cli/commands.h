/* The commands. Each takes the words after its name, and returns the exit code. When it sets
 * `error`, main prints that and takes the code from it. */
#pragma once
#include "base/error.h"
#include "base/json.h"

typedef struct {
    const char *name, *usage, *summary;
    int (*run)(char **arguments, GError **error);
    const char *const *flags; /* those of `run` that it takes beside its own; NULL for all */
    const char *example;      /* a line of shell */
    bool is_unconfigured;     /* it reads no LANES_ variable and no lanes.ini */
    bool prints_commands;     /* that repeat a test */
} Command;

/* Ends in an entry with no name. */
extern const Command commands[];

/* Fails with the nearest name. */
const Command *command_named(const char *name, GError **error);

int command_run(char **arguments, GError **error);
int command_watch(char **arguments, GError **error);
int command_list(char **arguments, GError **error);
int command_why(char **arguments, GError **error);
int command_replay(char **arguments, GError **error);
int command_history(char **arguments, GError **error);
int command_durations(char **arguments, GError **error);
int command_plan(char **arguments, GError **error);
int command_merge(char **arguments, GError **error);
int command_exec(char **arguments, GError **error);
int command_init(char **arguments, GError **error);
int command_doctor(char **arguments, GError **error);
int command_lock(char **arguments, GError **error);
int command_status(char **arguments, GError **error);
int command_wait(char **arguments, GError **error);
int command_cancel(char **arguments, GError **error);

/* Writes all of `text` to stdout. A reader that has gone is no error. */
bool print_data(const GString *text, GError **error);
ExitCode print_answer(bool is_json, const json_t *document, const GString *text, GError **error);
