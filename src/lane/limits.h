/* How much of the machine this process may use. */
#pragma once
#include <stdint.h>

/* The lesser of the CPU affinity and every cgroup quota above us, rounded up; at least 1. */
int cores_usable(void);

/* The bytes that are free now, on the machine and in every cgroup above us; at least 1. */
int64_t memory_usable(void);

/* The share of the last ten seconds in which some process waited for memory. */
int memory_stall_percent(void);
