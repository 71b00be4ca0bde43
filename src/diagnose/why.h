/* `lanes why`, from the test's name to the answer. */
#pragma once

#include "base/json.h"
#include "diagnose/past_run.h"
#include "run/run.h"

#define NO_TRIAL (-1)

typedef struct {
    const char *word;
    PastRun *past_run;   /* that has a failure of it; or NULL */
    int64_t budget_usec; /* 0 for none */
    bool may_go_outside;
    int trial;                 /* a TrialKind to make once, in place of the search; or NO_TRIAL */
    const char *const *others; /* for that */

    /* The answer. */
    GString *text;
    json_t *document;
    ExitCode code;
} Why;

bool why_run(Why *why, RunRequest request, GError **error);
