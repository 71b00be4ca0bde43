/* How much of the machine this process may use. */
#pragma once

/* The lesser of the CPU affinity and every cgroup quota above us, rounded up; at least 1. */
int cores_usable(void);
