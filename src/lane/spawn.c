#include "lane/spawn.h"

#include "lane/lane.h"
#include "lane/proc_file.h"

#include <errno.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOBODY 65534

static G_NORETURN void give_up(const char *what, const char *name)
{
    dprintf(STDERR_FILENO, "cannot %s %s: %s\n", what, name, g_strerror(errno));
    _exit(CANNOT_START);
}

/* In a user namespace root keeps its files under another name. Without one it hands over its
 * folder, which is two levels below the lane's scratch folder. */
static bool stop_being_root(void)
{
    g_autofree char *group = g_strdup_printf(G_STRINGIFY(NOBODY) " %u 1", getegid());
    if (unshare(CLONE_NEWUSER) == 0)
        return proc_file_write("/proc/self/uid_map", G_STRINGIFY(NOBODY) " 0 1") &&
               proc_file_write("/proc/self/setgroups", "deny") &&
               proc_file_write("/proc/self/gid_map", group);
    return chown(".", NOBODY, NOBODY) == 0 && chmod("..", 0711) == 0 && chmod("../..", 0711) == 0 &&
           setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0;
}

void spawn_become(Message *request)
{
    /* A test inherits neither what lanes blocks and ignores, nor the user's terminal. */
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    dup2(request->fds[0], STDOUT_FILENO);
    dup2(request->fds[1], STDERR_FILENO);
    if (request->fds[2] >= 0)
        dup2(request->fds[2], STDIN_FILENO);

    char **argv = request->words + SPAWN_ARGV;
    char **variables = argv + message_number(request, SPAWN_COUNT);
    for (char **variable = variables; *variable != NULL; variable++)
        putenv(*variable);
    *variables = NULL;
    const char *folder = request->words[SPAWN_FOLDER];
    if (chdir(folder) < 0 || setenv("PWD", folder, true) < 0)
        give_up("enter", folder);
    int flags = message_number(request, SPAWN_FLAGS);
    if ((flags & SPAWN_NOT_ROOT) != 0 && geteuid() == 0 && !stop_being_root())
        give_up("become a user other than root for", argv[0]);
    prctl(PR_SET_CHILD_SUBREAPER, (flags & SPAWN_KEEPS_ORPHANS) != 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(argv[0], argv);
    give_up("start", argv[0]);
}
