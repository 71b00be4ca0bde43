/* One pass over the selection: its scheduler, and the account of what has a result. Each source
 * that runs selected units builds on it. */
#pragma once
#include "run/core/sink.h"
#include "run/work/conflicts.h"
#include "run/work/dispatcher.h"
#include "run/work/idle_time.h"

typedef struct {
    Sink sink; /* counts the results */
    Dispatcher *dispatcher;
    const Plan *plan;
    Scheduler *scheduler;
    Repeats repeats;
    Conflicts conflicts;
    Checklist *checklist;
    GHashTable *progress;     /* by Suite */
    GHashTable *unit_results; /* Unit -> Tally */
    int64_t selected_at, fed_at, polled_at;
    IdleTime idle;
    void *source; /* the state of the source that runs it */
} Round;

/* Pushes its sinks, which round_free pops. */
Round *round_new(Dispatcher *dispatcher);
void round_free(Round *round);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Round, round_free)

/* Makes the scheduler, and gives each unit its estimates. With `is_fed`, the source feeds the
 * scheduler one batch at a time. */
void round_prepare(Round *round, bool is_fed);

/* Puts every selected test on its checklist. */
void round_expect_all(Round *round);

/* Gives the scheduler a batch. */
void round_feed(Round *round, const GPtrArray *units);

/* Whether the slot may be given a batch. */
bool round_is_idle(const Round *round, const Slot *slot);

/* What a slot is to be given for units that the scheduler has chosen. Takes them. */
Assignment round_assign(const Round *round, GPtrArray *units);

/* Announces it and runs the source, whose `self` is the Round. */
void round_run(Round *round, const WorkSource *source, void *state);

/* The usual parts of a WorkSource. */
void round_poll(void *self);
void round_offer(void *self);
void round_finish(void *self, const Slot *slot, const BatchOutcome *outcome);
void round_take_back(void *self, const Slot *slot, const GPtrArray *units);
bool round_has_more(const void *self, const Suite *suite);
bool round_is_over(void *self, bool is_at_rest);

/* Reports what the scheduler still has as not run, and returns those Units. */
GPtrArray *round_give_up(Round *round);
