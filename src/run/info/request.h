/* What the command line asks a run to do. */
#pragma once
#include "config/ci.h"
#include "config/config.h"
#include "formats/durations.h"
#include "model/outputs.h"
#include "model/replay.h"
#include "queue/url.h"

/* Lists end in NULL. */
typedef struct {
    const Config *config;
    const char *const *targets;    /* paths, or names of the config's suites */
    const char *const *properties; /* for MSBuild: Name=Value */
    const char *const *variables;  /* for the tests: NAME=value */
    const char *const *overrides;  /* of the runsettings: what follows `--` */
    /* Shell text that a command needs, after its filter, to run a test in the same way again. */
    const char *rerun_options;
    Outputs outputs;
    const GPtrArray *coverage_arguments; /* --coverlet-include and its like, with their values */

    Shard shard;
    const Durations *durations; /* may be NULL */
    const QueueUrl *queue;      /* may be NULL */
    const char *queue_key;
    CiPlace ci;
    const Replay *replay; /* may be NULL */
} RunRequest;
