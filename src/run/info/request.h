/* What the command line asks a run to do. */
#pragma once
#include "config/ci.h"
#include "config/config.h"
#include "formats/durations.h"
#include "model/outputs.h"
#include "model/replay.h"
#include "project/request.h"
#include "queue/url.h"
#include "watch/link.h"

/* Each takes the place of a Suite's member, and may be NULL. */
typedef struct {
    const char *crash_dump, *hang_dump;
    char *diag_path;
} BlameFlags;

/* Lists end in NULL. */
typedef struct {
    const Config *config;
    const char *const *targets;    /* paths, or names of the config's suites */
    const char *const *properties; /* for MSBuild: Name=Value */
    const char *const *variables;  /* for the tests: NAME=value */
    const char *const *overrides;  /* of the runsettings: what follows `--` */
    /* Shell text that a command needs, after its filter, to run a test in the same way again. */
    const char *rerun_options;
    BuildFlags build;
    BlameFlags blame;
    Outputs outputs;
    GString
        *summary; /* gets the text of summary.json, if the run comes to write one; may be NULL */
    const GPtrArray *coverage_arguments; /* --coverlet-include and its like, with their values */

    Shard shard;
    const Durations *durations; /* may be NULL */
    const QueueUrl *queue;      /* may be NULL */
    const char *queue_key;
    CiPlace ci;
    const Replay *replay; /* may be NULL */
    WatchLink *watcher;   /* in a round of `lanes watch`; else NULL */
} RunRequest;
