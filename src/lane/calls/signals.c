#include "lane/calls/signals.h"

#include "lane/proc_file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 100
};

int signals_handle_kill(Call *call)
{
    pid_t target = (pid_t)call->trapped.arguments[0], dispatcher = getppid();
    target = target < -1 && target != INT_MIN ? -target : target;
    if (target <= 0 || trap_mark_of(target) == 0)
        return CALL_PROCEED;
    for (int depth = 0; target > 1 && target != getpid() && depth < MAX_DEPTH; depth++)
        if ((target = proc_parent(target)) == dispatcher)
            return ESRCH;
    return CALL_PROCEED;
}
