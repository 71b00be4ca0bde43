#include "lane/calls/caller_user.h"

#include "lane/proc_file.h"

#include <errno.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

static bool is_allowed;
static gid_t own_group;

void caller_user_allow(void)
{
    is_allowed = geteuid() == 0;
    own_group = getgid();
}

static bool is_hidden(pid_t thread)
{
    char byte;
    return process_vm_readv(thread, &(struct iovec){&byte, 1}, 1, &(struct iovec){NULL, 1}, 1, 0) <
               0 &&
           errno == EPERM;
}

/* The effective user stays root, and with it the way back. */
static bool become(uid_t user, gid_t group)
{
    bool is_done = setresgid(group, -1, -1) == 0 && setresuid(user, -1, -1) == 0;
    setfsgid(group);
    setfsuid(user);
    return is_done;
}

bool caller_user_enter(const TrappedCall *call)
{
    if (!is_allowed || !is_hidden(call->thread))
        return false;
    become(proc_status_number(call->thread, "Uid"), proc_status_number(call->thread, "Gid"));
    return true;
}

void caller_user_leave(void)
{
    /* Only this call gives back the capabilities that went with the user for files. */
    setfsuid(0);
    become(0, own_group);
    prctl(PR_SET_DUMPABLE, 1);
}
