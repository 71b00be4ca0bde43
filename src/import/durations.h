/* Durations from runs: their reports, or the logs in the state folder. */
#pragma once
#include "formats/durations.h"
#include "model/event.h"

typedef struct {
    Durations *durations;
    Tally tally;     /* of each test in its newest run */
    int runs;        /* that gave any time */
    bool is_partial; /* the history has no run of a whole suite */
} MeasuredDurations;

void measured_durations_clear(MeasuredDurations *measured);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MeasuredDurations, measured_durations_clear)

/* Both give each test the mean of its newest `runs` runs. They fail with EXIT_USAGE. */
bool durations_from_reports(const char *const *paths, int runs, MeasuredDurations *out,
                            GError **error);

/* `logs` are paths, the oldest first. Tests that a suite's newest whole runs lack are left out. */
void durations_from_history(const GPtrArray *logs, int runs, MeasuredDurations *out);

/* From a file that `lanes durations -o` wrote, or from a report or a folder of them. */
Durations *durations_from_path(const char *path, GError **error);
