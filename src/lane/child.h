/* A process in a lane, with what it prints. */
#pragma once
#include "base/excerpt.h"
#include "lane/lane.h"

typedef struct {
    const char *const *argv;
    const char *const *variables;
    const char *folder;
    int flags; /* as in Spawn */
    size_t output_limit;
    const char *log_path;        /* its output goes there as it comes; may be NULL */
    bool joins_streams;          /* stderr goes to stdout */
    void (*on_exit)(void *data); /* may not free the child's lane */
    void *data;
    bool scrubs_log;                               /* with secrets_scrub, and so line by line */
    void (*on_line)(const char *line, void *data); /* each that goes to its log; may be NULL */
} ChildSpec;

typedef struct Child Child;

Child *child_start(Lane *lane, const ChildSpec *spec, GError **error);

/* Kills it if it still runs. */
void child_free(Child *child);

/* Its id in the lane. */
int child_id(const Child *child);

/* Adds a line to its log, as if it had printed it there. */
void child_log_line(Child *child, const char *text);

/* Sends the signal, and KILL after `timeout_ms`. A second call can only bring that forward. */
void child_end(Child *child, int signal_number, unsigned timeout_ms);

bool child_has_exited(const Child *child);

/* From waitpid's status: "exited with code 3". */
char *exit_status_text(int status);

/* These hold once it has exited. The status is waitpid's, or -1 when the lane died under it. */
int child_status(const Child *child);
char *child_describe_exit(const Child *child); /* "exited with code 3" */
const char *const *child_leftovers(const Child *child);

const Excerpt *child_output(const Child *child);
const Excerpt *child_error_output(const Child *child);
