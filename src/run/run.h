/* A whole run: build, discover, select, test, report. */
#pragma once
#include "config/ci.h"
#include "config/config.h"
#include "formats/durations.h"
#include "model/outputs.h"
#include "model/replay.h"
#include "model/unit.h"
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
    bool is_inquiry;      /* its tests run only in trials */
} RunRequest;

/* Prints the run on stdout. `error` is set when that does not tell why it ended. */
ExitCode run_tests(const RunRequest *request, GError **error);

/* Passes each unit that run_tests would run to `visit`. Notices go to stderr. */
bool run_list(const RunRequest *request, void (*visit)(const Unit *unit, void *data), void *data,
              GError **error);

/* Passes the Parcels that shards would divide to `take`, the heaviest first, with how many lanes a
 * run would have here. */
typedef bool (*ParcelTaker)(GArray *parcels, bool has_times, int lanes, void *data, GError **error);
bool run_survey(const RunRequest *request, ParcelTaker take, void *data, GError **error);

/* Builds and discovers, and hands the run to `inquire`. Leaves no report and no history. */
typedef struct Run Run;
bool run_inquiry(const RunRequest *request, bool (*inquire)(Run *run, void *data, GError **error),
                 void *data, GError **error);

/* Runs one command in a lane with the services, and returns its code. */
int run_exec(const RunRequest *request, char **arguments, GError **error);
