/* The runs that have a journal in a state folder: live, finished or killed. */
#pragma once
#include "report/totals.h"

#include <sys/types.h>

typedef struct {
    char *id;
    char *folder;
    char *log;
} KnownRun;

/* Of KnownRun, oldest first. Empty when the folder does not exist. */
GPtrArray *run_index_list(const char *state_folder);

/* `out_pid` may be NULL. It gets 0 for a process in a namespace that is out of our sight. */
bool known_run_is_live(const KnownRun *run, pid_t *out_pid);

/* What the log of a run that is not live comes to; a killed run is incomplete. */
Totals *known_run_totals(const KnownRun *run, GError **error);

/* Rebuilds the reports of the runs that were killed since the last call, in their results folders
 * and beside their journals. Returns a sentence about each. */
char **run_index_rebuild(const GPtrArray *runs);

/* Makes room for one more: removes the oldest runs, past a count and a size. */
void run_index_prune(const GPtrArray *runs);
