#include "base/file_limit.h"

#include <glib.h>
#include <sys/resource.h>

static int remembered;

static void set_soft_limit(rlim_t wanted)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){MIN(wanted, limit.rlim_max), limit.rlim_max});
}

void file_limit_raise(int original)
{
    remembered = original;
    set_soft_limit(RLIM_INFINITY);
}

int file_limit_original(void)
{
    struct rlimit limit;
    if (remembered > 0 || getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return remembered;
    return (int)MIN(limit.rlim_cur, INT_MAX);
}

void file_limit_restore(void)
{
    if (remembered > 0)
        set_soft_limit(remembered);
}
