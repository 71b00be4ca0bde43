#include "base/process.h"

#include "base/build_servers.h"
#include "base/file_limit.h"
#include "base/files.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_MSEC = 500,          /* between TERM and KILL, for a build to remove half-written files */
    LEFTOVER_GRACE_MSEC = 100, /* between INT and KILL, for what it has left running */
    TICK_MSEC = 1000,
    READ_SIZE = 65536,
};

/* A process group whose leader does nothing but kill it once `lifeline` closes. A parent-death
 * signal would reach the child alone, and leave what the child started. */
typedef struct {
    pid_t leader;
    int lifeline;
    bool keeps_build_servers;
} Group;

typedef struct {
    const ProcessRequest *request;
    GString *all;  /* may be NULL */
    GString *line; /* begun and not yet ended */
    int fd;        /* -1 after the end */
} Output;

G_GNUC_NORETURN static void lead_group(int lifeline)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setpgid(0, 0);
    dup2(lifeline, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    char unused;
    if (TEMP_FAILURE_RETRY(read(STDIN_FILENO, &unused, 1)) <= 0)
        kill(-getpid(), SIGKILL);
    _exit(0);
}

static bool group_open(Group *group)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    autofd int far_end = ends[0];
    group->lifeline = ends[1];
    group->leader = fork();
    if (group->leader == 0)
        lead_group(far_end);
    /* Both sides do this, so that the group exists whichever runs first. */
    return group->leader > 0 && setpgid(group->leader, group->leader) == 0;
}

/* Returns whether it has reached any process. */
static bool group_signal(const Group *group, int number)
{
    return group->keeps_build_servers ? signal_all_but_build_servers(group->leader, number) > 0
                                      : kill(-group->leader, number) == 0;
}

static void group_close(Group *group)
{
    if (group->leader > 0) {
        /* A .NET process, such as a compiler server, then removes its files from /tmp. */
        group_signal(group, SIGINT);
        kill(group->leader, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(group->leader, NULL, 0));
        int left = LEFTOVER_GRACE_MSEC;
        for (; left > 0 && group_signal(group, 0); left--)
            g_usleep(G_TIME_SPAN_MILLISECOND);
        if (left == 0)
            group_signal(group, SIGKILL);
    }
    fd_close(&group->lifeline);
}

void process_join_group(void *leader)
{
    if (setpgid(0, GPOINTER_TO_INT(leader)) != 0)
        _exit(127);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    file_limit_restore();
}

static bool spawn(const ProcessRequest *request, Group *group, GPid *out_pid, int *out_fd,
                  GError **error)
{
    int ends[2];
    if (!group_open(group) || pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, EXIT_SETUP, "cannot start %s", request->argv[0]);
    autofd int reading = ends[0];
    autofd int writing = ends[1];
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_fds(request->folder, (char **)request->argv,
                                (char **)request->environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                process_join_group, GINT_TO_POINTER(group->leader), out_pid, -1,
                                writing, writing, &cause))
        return fail(error, EXIT_SETUP, "cannot start %s: %s", request->argv[0], cause->message);
    *out_fd = g_steal_fd(&reading);
    return true;
}

static void end_line(Output *output)
{
    output->request->on_line(output->line->str, output->request->data);
    g_string_truncate(output->line, 0);
}

static void split_lines(Output *output, const char *at, const char *end)
{
    for (const char *newline; (newline = memchr(at, '\n', end - at)) != NULL; at = newline + 1) {
        g_string_append_len(output->line, at, newline - at);
        end_line(output);
    }
    g_string_append_len(output->line, at, end - at);
}

static ssize_t read_some(Output *output)
{
    char bytes[READ_SIZE];
    ssize_t length = TEMP_FAILURE_RETRY(read(output->fd, bytes, sizeof bytes));
    if (length <= 0) {
        fd_close(&output->fd);
        return 0;
    }
    if (output->all != NULL)
        g_string_append_len(output->all, bytes, length);
    if (output->request->on_line != NULL)
        split_lines(output, bytes, bytes + length);
    return length;
}

/* Takes what is in the pipe now and waits for no more: a daemon may hold it open for ever. */
static void read_rest(Output *output)
{
    int waiting = 0;
    ioctl(output->fd, FIONREAD, &waiting);
    while (waiting > 0 && output->fd >= 0)
        waiting -= read_some(output);
    if (output->line->len > 0)
        end_line(output);
}

static bool watch(GPid child, const Group *group, Output *output, GError **error)
{
    autofd int pidfd = syscall(SYS_pidfd_open, child, 0);
    struct pollfd fds[] = {{pidfd, POLLIN}, {output->request->cancel_fd, POLLIN}, {-1, POLLIN}};
    do {
        fds[2].fd = output->fd;
        if (pidfd < 0 || TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), TICK_MSEC)) < 0)
            return fail_errno(error, EXIT_SETUP, "cannot wait for %s", output->request->argv[0]);
        if (fds[1].revents != 0) {
            kill(-group->leader, SIGTERM);
            poll(fds, 1, GRACE_MSEC);
            return fail(error, EXIT_CANCELLED, "cancelled");
        }
        if (fds[2].revents != 0)
            read_some(output);
        if (output->request->on_tick != NULL)
            output->request->on_tick(output->request->data);
    } while (fds[0].revents == 0);
    read_rest(output);
    return true;
}

bool process_run(const ProcessRequest *request, GString *output, int *out_code, GError **error)
{
    __attribute__((cleanup(group_close))) Group group = {.lifeline = -1};
    g_autoptr(GString) line = g_string_new(NULL);
    Output reader = {request, output, line, -1};
    GPid child = 0;
    if (!spawn(request, &group, &child, &reader.fd, error))
        return false;

    bool exited = watch(child, &group, &reader, error);
    group.keeps_build_servers = exited && request->keeps_build_servers;
    fd_close(&reader.fd);
    if (!exited)
        kill(child, SIGKILL);
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 && exited)
        return fail_errno(error, EXIT_SETUP, "cannot wait for %s", request->argv[0]);
    if (exited)
        *out_code = process_exit_code(status);
    return exited;
}

void process_continue_if_stopped(GPid child)
{
    siginfo_t stopped = {0};
    if (waitid(P_PID, child, &stopped, WSTOPPED | WNOHANG) == 0 && stopped.si_pid == child)
        kill(child, SIGCONT);
}

void process_reap(GPid child)
{
    int status;
    while (TEMP_FAILURE_RETRY(waitpid(child, &status, WUNTRACED)) > 0 && WIFSTOPPED(status))
        kill(child, SIGCONT);
}

int process_exit_code(int status)
{
    return WIFEXITED(status) ? WEXITSTATUS(status) : CODE_SIGNAL + WTERMSIG(status);
}
