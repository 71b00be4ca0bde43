#include "base/interrupt.h"

#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/time.h>
#include <unistd.h>

/* One request can arrive twice: through the group, and from a wrapper that passes it on. */
#define ECHO_USEC 200000

static int wake_fd = -1;
static bool allows_quiet;
static volatile sig_atomic_t received;

static void on_signal(int number)
{
    static int64_t first_at;
    int saved = errno;
    int64_t now = g_get_monotonic_time();
    if (received == 0) {
        received = number;
        first_at = now;
        eventfd_write(wake_fd, 1);
    } else if (number != INTERRUPT_QUIETLY && now - first_at > ECHO_USEC) {
        _exit(EXIT_CANCELLED);
    }
    errno = saved;
}

int interrupt_watch(void)
{
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, hang_up;
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (allows_quiet)
        sigaction(INTERRUPT_QUIETLY, &action, NULL);
    /* nohup means that the run is to go on. */
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* while it is ignored, no child can be waited for */
    return wake_fd;
}

static void on_alarm(int number)
{
    int saved = errno;
    eventfd_write(wake_fd, 1);
    errno = saved;
}

void interrupt_after(int64_t usec)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    struct itimerval timer = {.it_value = {usec / G_USEC_PER_SEC, usec % G_USEC_PER_SEC}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

void interrupt_allow_quiet(void)
{
    allows_quiet = true;
}

bool interrupt_is_quiet(void)
{
    return received == INTERRUPT_QUIETLY;
}

const char *interrupt_name(void)
{
    return received == 0          ? NULL
           : interrupt_is_quiet() ? "`lanes watch`"
           : received == SIGINT   ? "SIGINT"
           : received == SIGHUP   ? "SIGHUP"
                                  : "SIGTERM";
}

static sigset_t diverted;

void interrupt_divert(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH};
    sigemptyset(&diverted);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&diverted, numbers[i]);
    sigprocmask(SIG_BLOCK, &diverted, NULL);
}

int interrupt_take_diverted(void)
{
    int number = sigtimedwait(&diverted, NULL, &(struct timespec){0});
    return MAX(number, 0);
}
