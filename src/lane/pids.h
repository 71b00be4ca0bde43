/* Process ids that differ between lanes, for tests that name shared things after theirs. */
#pragma once
#include <stdint.h>

/* The id for the start with that serial number; what it starts gets the following ones. No id comes
 * twice before all have come, and starts that are near in time are far apart. */
int pid_for_start(uint64_t serial, int pid_max);

/* In the first process of a pid namespace. `seed` sets one run apart from another. Without this
 * call, or where the kernel refuses, pids_choose_next does nothing. */
void pids_open(int seed);

/* `serial` counts the starts in all of the run's lanes. */
void pids_choose_next(int serial);
