/* The bound on a wait for a lane or a resource. */
#pragma once
#include "run/context.h"

/* Fails the run when units are waiting and no test has ended for too long. */
void waiting_check(Run *run);
