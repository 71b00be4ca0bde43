/* Failures that may yet turn out flaky, under --recheck or in rounds. The console gets each at once
 * and the log gets it as held; the reports get it when it is judged. */
#pragma once
#include "run/context.h"

Appeals *appeals_new(Run *run);
void appeals_free(Appeals *appeals);

/* For each TEST_FINISHED. Returns whether it is held. */
bool appeals_take(Appeals *appeals, const Event *event);

/* After the tests: judges them by the other rounds, or by running each once alone. */
void appeals_judge(Appeals *appeals);
