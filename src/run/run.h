/* A whole run: build, discover, select, test, report. */
#pragma once
#include "model/unit.h"
#include "run/work/dispatcher.h"

/* Prints the run on stdout. `error` is set when that does not tell why it ended. */
ExitCode run_tests(const RunRequest *request, GError **error);

/* Passes each unit that run_tests would run to `visit`. Notices go to stderr. */
bool run_list(const RunRequest *request, void (*visit)(const Unit *unit, void *data), void *data,
              GError **error);

/* Passes the WeightedUnits that shards would divide to `take`, the heaviest first, with how many
 * lanes a run would have here. */
typedef bool (*WeightedUnitTaker)(GArray *weighted, bool has_times, int lanes, void *data,
                                  GError **error);
bool run_plan(const RunRequest *request, WeightedUnitTaker take, void *data, GError **error);

/* Builds and discovers, and then lets `use` run Trials. Leaves no report and no history. */
typedef bool (*TrialUser)(Dispatcher *dispatcher, void *data, GError **error);
bool run_for_trials(const RunRequest *request, TrialUser use, void *data, GError **error);

/* Runs one command in a lane with the services, and returns its code. */
int run_exec(const RunRequest *request, char **arguments, GError **error);
