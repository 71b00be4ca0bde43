/* Which failures have one cause. */
#pragma once
#include "model/event.h"

/* The same for failures with the same message from the same place. For a server that cannot be
 * reached, the place does not count. */
uint64_t cause_of(const TestFinished *result);
