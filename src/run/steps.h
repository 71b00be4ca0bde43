/* The named steps that a lane's tests mark, by writing lines to a pipe. Times are the real clock's.
 */
#pragma once
#include "formats/step_log.h"

typedef struct Steps Steps;

/* Makes the pipe in `folder`, and reads it on the main loop. */
Steps *steps_new(const char *folder);
void steps_free(Steps *steps);

const char *steps_path(const Steps *steps);

/* The log, with all that has been written so far. */
StepLog *steps_log(Steps *steps);
