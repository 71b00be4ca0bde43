/* What --shard, --queue, --durations and --run-key come to. */
#pragma once
#include "cli/options.h"

typedef enum {
    DISTRIBUTION_NONE,  /* the command has no use for them, but its tests must not see the password
                         */
    DISTRIBUTION_SHARD, /* it takes a shard and the durations */
    DISTRIBUTION_ALL,
} DistributionUse;

/* Fills in the options' part of a RunRequest, and hides the queue's password from other processes:
 * in `arguments`, which are the process's own, and in the environment. */
bool distribution_read(Options *options, char **arguments, DistributionUse use, GError **error);
