/* Asks for trials, and keeps count of how each set-up has fared. It runs nothing itself. */
#pragma once

#include "diagnose/statistics.h"
#include "model/trial.h"

typedef struct {
    /* Returns false once the budget is spent or the user cancels. */
    bool (*run)(const GPtrArray *trials, void *data);
    /* The share of the budget that is left. */
    double (*left)(void *data);
    void (*tell)(const char *line, void *data);
    void *data;
    int width;
} TrialRunner;

/* What a Trial is made from. */
typedef struct {
    TrialKind kind;
    GPtrArray *others; /* may be NULL */
    int runs;
    int64_t pause_usec;
} Setup;

typedef struct {
    char *setup; /* in words: "after 12 tests" */
    Count count;
} Tried;

typedef struct {
    TrialRunner runner;
    bool is_over;
    bool is_serial; /* trials side by side could disturb each other */
    int experiments;
    int blanks; /* those of them in which the test neither passed nor failed */
    Count alone, other;
    GPtrArray *tried;  /* of Tried that gave results, in the order of their first */
    GPtrArray *trials; /* all so far */
} TrialLog;

TrialLog trial_log_new(TrialRunner runner);
void trial_log_clear(TrialLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrialLog, trial_log_clear)

/* Runs each set-up `times` times, and adds what came of it to the Count in the same place. */
void trial_log_run(TrialLog *log, const Setup *setups, size_t count, int times, Count *counts);
Count trial_log_repeat(TrialLog *log, Setup setup, int times);

/* Those runs alone were side by side, and count as that instead. */
void trial_log_set_apart(TrialLog *log, Count copies);

/* The latest trial of that kind that failed, or that passed; NULL if none did. */
const Trial *trial_log_latest(const TrialLog *log, TrialKind kind, bool failed);

/* Whether the trial is of that kind, with those others. */
bool setup_is_of(const Setup *setup, const Trial *trial);

char *setup_describe(const Setup *setup);
