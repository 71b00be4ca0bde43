/* Runs Trials, each in a new lane. Meanwhile no consumer of the run hears of any test. */
#pragma once
#include "model/trial.h"
#include "run/station.h"

/* Uses the stations from number `first` on, adding those that are missing, and keeps `width`
 * cores busy at most. Borrows the victim. */
Lab *lab_new(Run *run, const Target *victim, int first, int width);
void lab_free(Lab *lab);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lab, lab_free)

/* Returns false, with some left undone, when the run is stopped or passes `deadline`, unless that
 * is 0. They start in order, and keep to the limits of resources. */
bool lab_run(Lab *lab, const GPtrArray *trials, int64_t deadline);

/* Whether the limits of resources let that test run beside the victim in another lane. */
bool lab_may_overlap(const Lab *lab, const Test *test);

/* For the run's events, and for a server that a station's lane has reached. */
void lab_on_event(Lab *lab, const Event *event);
void lab_on_dial(Lab *lab, const Station *station, const char *server);
