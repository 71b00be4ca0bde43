/* Running a child to its end. */
#pragma once
#include "base/error.h"

typedef struct {
    const char *const *argv;        /* argv[0] is a path: PATH is not searched */
    const char *const *environment; /* all of it; NULL for our own */
    const char *folder;             /* NULL for the current one */
    int cancel_fd;                  /* -1, or becomes readable to end the child; it is never read */
    void (*on_line)(const char *line, void *data); /* output as it comes; may be NULL */
    void *data;
    void (*on_tick)(void *data); /* at least once a second; may be NULL */
    bool keeps_build_servers;    /* they stay if the child exits by itself */
} ProcessRequest;

/* Blocks until the child exits, even if something that it started keeps its output open. The child
 * has its own process group, default signal handling, /dev/null for input and no other descriptor
 * of ours. Its group is killed when it exits, when it is cancelled and when this process dies.
 *
 * Appends stdout and stderr to `output`, unless that is NULL, and sets *out_code to the exit code,
 * or 128 plus the signal. Fails with EXIT_SETUP when it cannot start, or with EXIT_CANCELLED. */
bool process_run(const ProcessRequest *request, GString *output, int *out_code, GError **error);

/* A child set-up function for g_spawn_*: joins the process group GINT_TO_POINTER(leader), with
 * default signal handling and the user's limit on open files. */
void process_join_group(void *leader);

/* For a child that others wait on, and that somebody may have sent a STOP. */
void process_continue_if_stopped(GPid child);

/* Waits for a child's end, and continues it whenever it is stopped. */
void process_reap(GPid child);

enum {
    CODE_SIGNAL = 128
};

/* What a shell makes of a wait status: the exit code, or CODE_SIGNAL plus the signal. */
int process_exit_code(int status);
