/* A CI job often has a step for each kind of test, and reads all their reports at its end. So the
 * reports of an earlier run of the same job move to a subfolder, named after that run. */
#pragma once
#include "model/event.h"
#include "report/spool.h"

/* Moves them, from a folder that `run` holds. Gives the subfolder, or NULL if there were none. */
char *earlier_step_move_reports(const char *folder, const RunStarted *run);

/* Moves one more file there, if it is in the results folder. Accepts a NULL `subfolder`. */
void earlier_step_move(const char *subfolder, const char *path);
