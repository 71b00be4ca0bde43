#include "watch/child.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "watch/link.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* It stays in our process group, so Ctrl-C and Ctrl-Z reach it as they reach `lanes run`. */
static int spawn(pid_t *out_pid, char **argv, int link)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, link, WATCH_LINK_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    sigset_t none, quiet;
    sigemptyset(&none);
    sigemptyset(&quiet);
    sigaddset(&quiet, INTERRUPT_QUIETLY);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &quiet);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    g_auto(GStrv) variables = g_environ_setenv(g_get_environ(), WATCH_LINK_VARIABLE, "1", true);
    int problem = posix_spawn(out_pid, "/proc/self/exe", &actions, &attributes, argv, variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

bool round_child_start(RoundChild *child, char **arguments, GError **error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_errno(error, EXIT_SETUP, "cannot start a round");
    autofd int ours = pair[0], theirs = pair[1];
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "lanes", "watch", NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    pid_t pid;
    if ((errno = spawn(&pid, argv, theirs)) != 0)
        return fail_errno(error, EXIT_SETUP, "cannot start a round");
    fcntl(ours, F_SETFL, O_NONBLOCK);
    *child = (RoundChild){pid, g_steal_fd(&ours)};
    return true;
}

void round_child_signal(const RoundChild *child, int number)
{
    if (child->pid > 0)
        kill(child->pid, number);
}

bool round_child_reap(RoundChild *child, int *out_status)
{
    if (child->pid == 0 || waitpid(child->pid, out_status, WNOHANG) <= 0)
        return false;
    child->pid = 0;
    return true;
}
