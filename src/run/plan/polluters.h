/* The tests that `lanes why` has shown to make later ones fail, which the history keeps. */
#pragma once
#include "model/trial.h"
#include "run/plan/plan.h"

/* The victim fails in a trial of that kind with those Tests. */
bool polluters_remember(const Plan *plan, const Test *victim, const GPtrArray *polluters,
                        TrialKind kind, GError **error);

/* The victim has passed in such a trial. Forgets its polluters if they were all among the others,
 * and returns whether it did. */
bool polluters_forget(const Plan *plan, const Test *victim, const GPtrArray *others,
                      TrialKind kind);

bool polluters_are_in(const Plan *plan, const PlannedSuite *planned);

/* After the selection: marks the units of polluters, and forgets those that are gone. It leaves a
 * run with a fixed order alone, since that is there to provoke failures. */
void polluters_mark(const Plan *plan);

/* A Test of that method, and a selected one if there is any; or NULL. */
const Test *polluters_find_test(const Plan *plan, const MethodId *method);

TrialKind pollution_trial_kind(const Pollution *pollution);

/* Whether they have one victim, and one kind of trial shows them. */
bool pollutions_go_together(const Pollution *left, const Pollution *right);

/* Of Pollution; empty without a history. */
GArray *polluters_read(const Plan *plan);
