/* Says in the logs of inputs what a held call does to a path. */
#pragma once

#include "lane/calls/trap.h"

/* Before the call is answered. With `has_network`, other code sees where it connects. */
void input_calls_note(const TrappedCall *call, bool has_network);
