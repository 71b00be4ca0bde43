/* Results, as a test host reports them. */
#pragma once
#include "model/event.h"
#include "model/test.h"

typedef struct {
    const Test *test; /* the catalog's, or one that lasts for this call when its id is new */
    const char *display_name;
    Outcome outcome;
    FailureKind failure;
    int64_t duration_usec;
    const char *message, *stack, *output, *error_output; /* each may be NULL */
    const char *const *attachments;                      /* paths inside the lane; may be NULL */
    int64_t ended_at;    /* since the Unix epoch; 0 when the host does not say */
    bool is_interrupted; /* as in TestFinished */
} HostResult;

/* A failure that is no one test's. */
typedef struct {
    const char *title; /* "teardown" */
    const char *message;
    const char *stack, *output; /* may be NULL */
} SuiteError;
