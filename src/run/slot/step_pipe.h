/* The named steps that a lane's tests mark, by writing lines to a pipe. Times are the real clock's.
 */
#pragma once
#include "formats/step_log.h"

typedef struct StepPipe StepPipe;

/* Makes the pipe in `folder`, and reads it on the main loop. */
StepPipe *step_pipe_new(const char *folder);
void step_pipe_free(StepPipe *steps);

const char *step_pipe_path(const StepPipe *steps);

/* The log, with all that has been written so far. */
StepLog *step_pipe_log(StepPipe *steps);
