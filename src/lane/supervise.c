#include "lane/supervise.h"

#include "base/process.h"
#include "base/secrets.h"
#include "base/text.h"
#include "lane/descendants.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_USEC = 2 * G_USEC_PER_SEC,
    POLL_USEC = 10000,
    CODE_CANNOT_RUN = 126,
    CODE_MISSING = 127,
};

/* Reaps whatever has ended. True when `child` is among that. */
static bool reap(pid_t child, int *out_code)
{
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == child) {
            *out_code = process_exit_code(status);
            return true;
        }
    }
    return false;
}

/* Waits for `child` and passes signals on. Returns -1 once `parent`, unless it is 0, has gone. */
static int relay(pid_t child, pid_t parent, const sigset_t *watched)
{
    int code;
    while (!reap(child, &code)) {
        if (parent != 0 && getppid() != parent)
            return -1;
        siginfo_t signal;
        if (sigwaitinfo(watched, &signal) < 0 || signal.si_signo == SIGCHLD)
            continue;
        /* The terminal sends INT and QUIT to the command too. */
        bool is_typed = signal.si_code == SI_KERNEL && signal.si_signo != SIGHUP;
        if (!is_typed)
            kill(child, signal.si_signo);
    }
    return code;
}

static void end_all(pid_t command)
{
    kill(command, SIGTERM);
    int64_t deadline = g_get_monotonic_time() + GRACE_USEC;
    for (int code; !reap(command, &code) && g_get_monotonic_time() < deadline;)
        g_usleep(POLL_USEC);
    descendants_end(NULL, NULL);
}

static _Noreturn void become(char **arguments, pid_t supervisor, const sigset_t *mask)
{
    sigprocmask(SIG_SETMASK, mask, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == supervisor)
        execvp(arguments[0], arguments);
    int problem = errno;
    char *name = text_printable(secrets_mask(arguments[0]), TEXT_LINE);
    fprintf(stderr, "lanes: cannot run %s: %s\n", name, g_strerror(problem));
    _exit(problem == ENOENT ? CODE_MISSING : CODE_CANNOT_RUN);
}

static int watch_over(char **arguments, pid_t parent, const sigset_t *watched, const sigset_t *mask)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGCHLD);
    pid_t supervisor = getpid(), command = fork();
    if (command == 0)
        become(arguments, supervisor, mask);
    if (command < 0) {
        perror("lanes: cannot start a process");
        return EXIT_SETUP;
    }
    /* Out of the command's group, so that a KILL to that group leaves us to clean up. */
    setpgid(0, 0);
    int code = relay(command, parent, watched);
    if (code < 0)
        end_all(command);
    else if (code > CODE_SIGNAL)
        descendants_end(NULL, NULL);
    return code;
}

int supervise_command(char **arguments, GError **error)
{
    static const int signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t watched, mask;
    sigemptyset(&watched);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaddset(&watched, signals[i]);
    signal(SIGCHLD, SIG_DFL); /* while it is ignored, no child can be waited for */
    sigprocmask(SIG_BLOCK, &watched, &mask);
    pid_t self = getpid(), supervisor = fork();
    if (supervisor == 0)
        _exit(watch_over(arguments, self, &watched, &mask));
    if (supervisor > 0)
        return relay(supervisor, 0, &watched);
    fail_errno(error, EXIT_SETUP, "cannot start a process");
    return EXIT_SETUP;
}
