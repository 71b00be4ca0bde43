/* The managed stacks of a host that hangs, and of the .NET programs that it has started. */
#pragma once
#include "drivers/host.h"

typedef struct Stacks Stacks;

/* Asks each of their runtimes, through its diagnostics socket. Never blocks. Each also leaves a
 * dump, if its suite asks for one of a hang. */
Stacks *stacks_request(const Lane *lane, const Host *host);

/* The same for a run that is being stopped: with no dump, and little patience. */
Stacks *stacks_request_briefly(const Lane *lane, const Host *host);

/* True once all have answered, or have had long enough. */
bool stacks_are_ready(const Stacks *stacks);

/* Frees `stacks`, and returns those that have come as text, or NULL. */
char *stacks_finish(Stacks *stacks);
