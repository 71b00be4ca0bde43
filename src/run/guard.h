/* Makes a run void when its binaries change under it. */
#pragma once
#include "run/subject.h"

/* Fingerprints each output folder. */
void guard_start(Run *run);

/* For a host that starts or has ended. */
void guard_check(Run *run, const Subject *subject);

/* Checks every folder, but only as often as takes a hundredth of the time. */
void guard_patrol(Run *run);

/* Checks every folder a last time, and lists the files that have changed. */
void guard_finish(Run *run);

/* After guard_start and discovery. It is the same wherever the files are. */
uint64_t guard_hash_binaries(const Subject *subject);
