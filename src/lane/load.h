/* How much of the machine other programs use. */
#pragma once
#include <glib.h>
#include <stdint.h>

typedef struct {
    int64_t at;        /* on the monotonic clock */
    int64_t busy_usec; /* of the CPUs that we may run on, with what a hypervisor took */
    int64_t nice_usec; /* the part of that which would give way */
    int64_t own_usec;  /* of this process, and of the descendants that have been waited for */
    int cpus;
} LoadSample;

LoadSample load_sample(void);

/* The mean number of CPUs that were busy with other work between two samples. */
double load_outside(const LoadSample *from, const LoadSample *to);
