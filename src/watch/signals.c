#include "watch/signals.h"

#include <glib.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

int signals_open(void)
{
    static const int always[] = {SIGINT, SIGTERM, SIGCHLD, SIGCONT, SIGPIPE};
    /* nohup, or a shell with no job control, has said that these are to do nothing. */
    static const int unless_ignored[] = {SIGHUP, SIGQUIT, SIGTSTP};
    signal(SIGCHLD, SIG_DFL); /* while it is ignored, no child can be waited for */
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        sigaddset(&set, always[i]);
    struct sigaction action;
    for (size_t i = 0; i < G_N_ELEMENTS(unless_ignored); i++)
        if (sigaction(unless_ignored[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, unless_ignored[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

int signals_read(int fd)
{
    struct signalfd_siginfo info;
    return read(fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

void signals_suspend(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTSTP);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}
