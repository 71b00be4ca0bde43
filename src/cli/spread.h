/* What --shard, --queue, --durations and --run-key come to. */
#pragma once
#include "cli/options.h"

typedef enum {
    SPREAD_NONE,  /* the command has no use for them, but its tests must not see the password */
    SPREAD_SHARD, /* it takes a shard and the durations */
    SPREAD_ALL,
} SpreadUse;

/* Fills in the options' part of a RunRequest, and hides the queue's password from other processes:
 * in `arguments`, which are the process's own, and in the environment. */
bool spread_read(Options *options, char **arguments, SpreadUse use, GError **error);
