/* A sink that holds the failures that may yet turn out flaky, under --recheck or in rounds. The
 * console gets each at once and the log gets it as held; the reports get it when it is judged. */
#pragma once
#include "run/work/dispatcher.h"

typedef struct Recheck Recheck;

/* Pushes itself. */
Recheck *recheck_new(Dispatcher *dispatcher);

/* After the tests: judges them by the other rounds, or by running each once alone. Then it pops
 * itself and is freed. */
void recheck_finish(Recheck *recheck);
