#include "lane/load.h"

#include "base/collections.h"
#include "lane/proc_file.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The columns of a CPU's line in /proc/stat. */
enum {
    COLUMN_NICE = 1,
    COLUMN_IDLE = 3,
    COLUMN_IOWAIT = 4,
    COLUMNS = 8, /* those that follow are counted in the first two */
};

static int64_t cpu_usec(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * G_USEC_PER_SEC +
           usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
}

LoadSample load_sample(void)
{
    LoadSample sample = {.at = g_get_monotonic_time(),
                         .own_usec = cpu_usec(RUSAGE_SELF) + cpu_usec(RUSAGE_CHILDREN)};
    cpu_set_t allowed;
    g_autofree char *stat = proc_file_read("/proc/stat");
    if (stat == NULL || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return sample;
    int64_t tick_usec = G_USEC_PER_SEC / sysconf(_SC_CLK_TCK);
    for (char *at = stat; (at = strstr(at, "\ncpu")) != NULL;) {
        size_t cpu = strtoul(at + strlen("\ncpu"), &at, 10);
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        sample.cpus++;
        for (int column = 0; column < COLUMNS; column++) {
            int64_t ticks = strtoll(at, &at, 10);
            if (column != COLUMN_IDLE && column != COLUMN_IOWAIT)
                sample.busy_usec += ticks * tick_usec;
            if (column == COLUMN_NICE)
                sample.nice_usec += ticks * tick_usec;
        }
    }
    return sample;
}

double load_outside(const LoadSample *from, const LoadSample *to)
{
    int64_t others = (to->busy_usec - from->busy_usec) - (to->own_usec - from->own_usec);
    return MIN((double)MAX(others, 0) / (double)MAX(to->at - from->at, 1), to->cpus);
}
