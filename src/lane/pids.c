#include "lane/pids.h"

#include "base/files.h"
#include "base/text.h"
#include "lane/proc_file.h"

#include <fcntl.h>
#include <unistd.h>

/* Multiples of this fraction, taken modulo 1, are the most evenly spread. */
#define GOLDEN_FRACTION 0.6180339887

enum {
    FIRST_PID = 300, /* where the kernel starts again after the last */
    /* The last sixteenth is left for the descendants of a start near the end. */
    HEADROOM_DIVISOR = 16,
    SERIALS_PER_SEED = 1009,
};

static int last_pid_fd = -1, own_pid_max;
static uint64_t first_serial;

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

int pid_for_start(uint64_t serial, int pid_max)
{
    uint64_t range = MAX(pid_max - pid_max / HEADROOM_DIVISOR - FIRST_PID, 1);
    uint64_t step = (uint64_t)((double)range * GOLDEN_FRACTION);
    while (common_divisor(range, step) != 1)
        step++;
    return FIRST_PID + (int)(serial % range * step % range);
}

void pids_open(int seed)
{
    g_autofree char *limit = proc_file_read("/proc/sys/kernel/pid_max");
    if (limit == NULL)
        return;
    own_pid_max = (int)g_ascii_strtoll(limit, NULL, 10);
    first_serial = (uint64_t)seed * SERIALS_PER_SEED;
    last_pid_fd = open("/proc/sys/kernel/ns_last_pid", O_WRONLY | O_CLOEXEC);
}

void pids_choose_next(int serial)
{
    if (last_pid_fd < 0)
        return;
    const char *last = DECIMAL(pid_for_start(first_serial + serial, own_pid_max) - 1);
    if (pwrite(last_pid_fd, last, strlen(last), 0) < 0)
        fd_close(&last_pid_fd);
}
