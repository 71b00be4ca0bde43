/* Whether a run has to end early, and why. */
#pragma once
#include "model/verdict.h"

typedef struct {
    Stop cause;
    char *reason;
    ExitCode error_code; /* with STOP_ERROR */
} StopState;

/* Both do nothing when it has a cause of that rank or a higher one. */
void stop_raise(StopState *stop, Stop cause, const char *format, ...) G_GNUC_PRINTF(3, 4);
void stop_fail(StopState *stop, const GError *error);

/* For a command that writes no report: sets `error` to the reason. Returns false. */
bool stop_as_error(const StopState *stop, GError **error);
