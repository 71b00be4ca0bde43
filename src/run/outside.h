/* Servers outside the lanes: which of them several lanes use, and what a failure should say. */
#pragma once
#include "run/station.h"

/* For lane_report_connects; `data` is the Station. */
void outside_on_dial(const char *name, void *data);

/* Before scheduling: holds a suite's serial markers if its lanes shared a server last time. */
void outside_recall(Run *run, Subject *subject);

/* As a batch starts: what the lane was refused so far concerns no later failure. */
void outside_forget_rebuffs(Station *station);

/* Adds the lines that belong under a failure in that lane, if any. */
void outside_append_hints(Station *station, GString *message, const HostResult *result);
