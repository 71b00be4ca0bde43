#include "lane/spawn.h"

#include "base/file_limit.h"
#include "base/secrets.h"
#include "lane/calls/trap.h"
#include "lane/lane.h"
#include "lane/pids.h"
#include "lane/proc_file.h"

#include <errno.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOBODY 65534

static G_NORETURN void give_up(const char *what, const char *name)
{
    const char *problem = g_strerror(errno);
    dprintf(STDERR_FILENO, "cannot %s %s: %s\n", what, secrets_mask(name), problem);
    _exit(CANNOT_START);
}

/* In a user namespace root keeps its files under another name. Without one it hands over its
 * folder, which is in the lane's exchange folder. */
static bool stop_being_root(void)
{
    g_autofree char *group = g_strdup_printf(G_STRINGIFY(NOBODY) " %u 1", getegid());
    if (unshare(CLONE_NEWUSER) == 0)
        return proc_file_write("/proc/self/uid_map", G_STRINGIFY(NOBODY) " 0 1") &&
               proc_file_write("/proc/self/setgroups", "deny") &&
               proc_file_write("/proc/self/gid_map", group);
    return chown(".", NOBODY, NOBODY) == 0 && chmod("..", 0711) == 0 && setgroups(0, NULL) == 0 &&
           setgid(NOBODY) == 0 && setuid(NOBODY) == 0;
}

static G_NORETURN void become(const Message *request, char **argv)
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

    const char *folder = request->words[SPAWN_FOLDER];
    if (chdir(folder) < 0)
        give_up("enter", folder);
    int flags = message_number(request, SPAWN_FLAGS);
    if ((flags & SPAWN_NOT_ROOT) != 0 && geteuid() == 0 && !stop_being_root())
        give_up("become a user other than root for", argv[0]);
    if ((flags & SPAWN_CLAIMS) != 0)
        trap_mark_process(message_number(request, SPAWN_ID));
    prctl(PR_SET_CHILD_SUBREAPER, (flags & SPAWN_KEEPS_ORPHANS) != 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    file_limit_restore();
    execvp(argv[0], argv);
    give_up("start", argv[0]);
}

static char **environment_with(char *const *variables, const char *folder)
{
    char **environment = g_get_environ();
    for (; *variables != NULL; variables++) {
        g_auto(GStrv) parts = g_strsplit(*variables, "=", 2);
        if (parts[0] != NULL)
            environment = parts[1] != NULL ? g_environ_setenv(environment, parts[0], parts[1], true)
                                           : g_environ_unsetenv(environment, parts[0]);
    }
    return g_environ_setenv(environment, "PWD", folder, true);
}

/* Copying the agent's memory would cost a sixth of a trivial command. A child that borrows it can
 * change no user namespace, and the agent, which has one thread, waits until it has run exec. */
static pid_t start(const Message *request, char **argv)
{
    bool needs_own_memory = (message_number(request, SPAWN_FLAGS) & SPAWN_NOT_ROOT) != 0;
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    pid_t pid = needs_own_memory ? fork() : vfork();
    if (pid == 0)
        become(request, argv);
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    return pid;
}

pid_t spawn_start(const Message *request)
{
    size_t count = message_number(request, SPAWN_COUNT);
    char **words = request->words + SPAWN_ARGV, **own = environ;
    g_autofree char **argv = g_new0(char *, count + 1);
    memcpy((void *)argv, (const void *)words, count * sizeof *argv);
    /* execvp looks for the program in the PATH of `environ`. */
    g_auto(GStrv) environment = environment_with(words + count, request->words[SPAWN_FOLDER]);
    environ = environment;
    pids_choose_next(message_number(request, SPAWN_ID));
    pid_t pid = start(request, argv);
    environ = own;
    return pid;
}
