/* The requests that a lease has yet to make. After a host has died, they are also the experiments
 * that find out which test ended it. */
#pragma once
#include "run/station.h"

/* A host's death or hang that no test has been shown to cause. It is reported as an error when the
 * last job that could explain it ends, so a second try never makes a run green. */
typedef struct {
    char *message;
    char *death;          /* "exited with code 3"; NULL for a hang */
    char *stack, *output; /* may be NULL */
    bool explained;
    int jobs;
} Mystery;

typedef struct {
    Request *request;
    Mystery *mystery; /* or NULL */
    /* Its one test was the last seen running. It takes the blame unless another test has by now. */
    bool is_suspect;
    /* Set when its tests are not to run: why they have no result, if they still exist. */
    char *unanswered;
} Job;

typedef struct {
    Station *station;
    Subject *subject;
    GQueue waiting; /* of Job */
} Jobs;

/* Puts the requests for `tests` before all that wait. `mystery` may be NULL. */
void jobs_push(Jobs *jobs, const GPtrArray *tests, Mystery *mystery);

/* Puts one request for the whole suite before all that wait. Takes `unanswered`, which may be NULL.
 */
void jobs_push_everything(Jobs *jobs, GPtrArray *tests, char *unanswered);

/* Frees a job that has been taken from the queue, and reports a mystery that ends with it. */
void jobs_done(Jobs *jobs, Job *job);

/* Reports the tests as not run. */
void jobs_give_up(Jobs *jobs, const GPtrArray *tests, const char *reason);
