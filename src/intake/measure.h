/* Durations from runs: their reports, or the logs in the state folder. */
#pragma once
#include "formats/durations.h"
#include "model/event.h"

typedef struct {
    Durations *durations;
    Tally tally;     /* of each test in its newest run */
    int runs;        /* that gave any time */
    bool is_partial; /* the history has no run of a whole suite */
} Measurement;

void measurement_clear(Measurement *measurement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Measurement, measurement_clear)

/* Both give each test the mean of its newest `runs` runs. They fail with EXIT_USAGE. */
bool measure_reports(const char *const *paths, int runs, Measurement *out, GError **error);

/* `logs` are paths, the oldest first. Tests that a suite's newest whole runs lack are left out. */
void measure_history(const GPtrArray *logs, int runs, Measurement *out);

/* From a file that `lanes durations -o` wrote, or from a report or a folder of them. */
Durations *measure_load(const char *path, GError **error);
