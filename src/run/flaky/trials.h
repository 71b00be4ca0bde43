/* The source for Trials, each in a new lane. Meanwhile no report or console hears of any test. */
#pragma once
#include "model/trial.h"
#include "run/work/dispatcher.h"

typedef struct Trials Trials;

/* Uses the slots from number `first` on, adding those that are missing, and keeps `width` cores
 * busy at most. Borrows the target. */
Trials *trials_new(Dispatcher *dispatcher, const Target *target, int first, int width);
void trials_free(Trials *trials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trials, trials_free)

/* Returns false, with some of `list` left undone, when the run is stopped or passes `deadline`,
 * unless that is 0. They start in order, and keep to the limits of resources. */
bool trials_run(Trials *trials, const GPtrArray *list, int64_t deadline);

/* Whether the limits of resources let that test run beside the target in another lane. */
bool trials_may_overlap(const Trials *trials, const Test *test);
