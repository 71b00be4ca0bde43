/* A command that runs however lanes ends. It waits in a process of its own, which alone holds its
 * words and variables, until it is told to begin or finds that lanes has gone. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* The first argument with which lanes runs itself as that process. */
#define CLEANUP_ARGUMENT "__cleanup"
int cleanup_main(void);

enum {
    CLEANUP_AWAITED = 2
};

typedef struct {
    const char *const *argv;
    const char *const *variables; /* as in Spawn */
    const char *folder;
    const char *spare_folder; /* for when the first has gone */
    int64_t limit_usec;
    /* A file that is removed once the command has succeeded. Until it has ended, this descriptor
     * stays open, and so keeps its lock. NULL for none. */
    const char *record;
    int record_fd;
    /* If lanes has gone, the command waits for these children of ours to end; 0 for none. */
    int awaited[CLEANUP_AWAITED];
} CleanupSpec;

typedef struct Cleanup Cleanup;

Cleanup *cleanup_new(const CleanupSpec *spec, GError **error);

/* Says that the making of the thing has come to its end. One that is cut short may go on in a
 * server, so the command then waits a moment, and leaves the record for another try. */
void cleanup_settle(Cleanup *cleanup);

/* Only the first call has an effect. The main loop is woken when the command has ended. */
void cleanup_begin(Cleanup *cleanup);

bool cleanup_is_over(const Cleanup *cleanup);

/* Begins it, waits for its end and frees it. The error has the end of what the command printed. */
bool cleanup_finish(Cleanup *cleanup, GError **error);
