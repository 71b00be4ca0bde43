/* One experiment on a test, in a lane that nothing has used. */
#pragma once
#include "model/footprint.h"
#include "model/test.h"

#include <stdint.h>

typedef enum {
    TRIAL_ALONE,
    TRIAL_AFTER,   /* the others go first, in earlier requests to its host */
    TRIAL_WITH,    /* they share its request and one thread, in the framework's order */
    TRIAL_THREADS, /* they share its request and overlap it */
    TRIAL_LANE,    /* they run in a second lane, while it runs again and again */
    TRIAL_STARVED, /* its host is paused most of the time, as under a CPU quota */
    TRIAL_OUTSIDE, /* with no isolation and no service */
} TrialKind;

#define TRIAL_CHOICES "alone|after|with|threads|lane|starved|outside"

/* The test in question: one, or the rows of a method. */
typedef struct {
    GPtrArray *tests; /* borrowed */
    char *name;
    bool is_row; /* of the results that its tests give, only the one with this name counts */
} Target;

/* On a command line it ends the name of a suite, which may be empty, before that of a test. */
#define SUITE_SEPARATOR "::"

/* A name as text that can be typed, and that no other name gives. */
char *target_spell(const char *name);

/* Takes that back, but leaves the characters that are not printable spelled out. */
char *target_unspell(const char *word);

/* Whether a result of that name is one of those that count. */
bool target_takes(const Target *target, const char *name);

typedef struct {
    TrialKind kind;
    GPtrArray *others; /* borrowed Tests */
    bool is_sole;      /* no other trial runs meanwhile */
    /* TRIAL_LANE: how often the target runs, or 0 for as long as the others do. */
    int runs;
    int64_t pause_usec; /* TRIAL_STARVED: the pauses once the target is seen running; or 0 */

    /* What came of it. With neither, the target was skipped or did not run, and `message` says why.
     */
    bool passed, failed;
    int runs_done;
    char *message, *stack;
    int64_t duration_usec;
    GPtrArray *before;        /* the Tests that ended before the target did, in order */
    Footprint *own, *beside;  /* of its lane, and of the second in a TRIAL_LANE */
    bool had_connect_failure; /* a sealed lane kept it from something */
} Trial;

/* `others` may be NULL, and is copied. */
Trial *trial_new(TrialKind kind, const GPtrArray *others);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

void target_clear(Target *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)
