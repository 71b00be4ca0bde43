#include "lane/reaper.h"

#include "lane/channel.h"
#include "lane/descendants.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void await_end(pid_t child)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGHUP);
    while (sigwaitinfo(&wanted, NULL) != SIGHUP) {
        int status;
        if (waitpid(child, &status, WNOHANG | WUNTRACED) != child)
            continue;
        if (!WIFSTOPPED(status))
            return;
        kill(child, SIGCONT);
    }
}

bool reaper_start(void)
{
    pid_t child = fork();
    if (child <= 0)
        return child == 0;
    prctl(PR_SET_NAME, "lanes-reaper");
    close(CHANNEL_CONTROL_FD);
    closefrom(CHANNEL_FIRST_FREE_FD);
    await_end(child);
    descendants_end(NULL, NULL);
    while (waitpid(-1, NULL, WNOHANG | __WALL) > 0)
        continue;
    _exit(EXIT_SUCCESS);
}
