/* The process that makes a lane's namespaces, waits outside them, and cleans up. It is a fresh
 * run of our binary, since a process with threads cannot make a user namespace. */
#include "base/file_limit.h"
#include "base/files.h"
#include "base/process.h"
#include "base/scratch.h"
#include "base/text.h"
#include "lane/agent.h"
#include "lane/calls/watch.h"
#include "lane/channel.h"
#include "lane/descendants.h"
#include "lane/files/entries.h"
#include "lane/files/overlay.h"
#include "lane/filesystem.h"
#include "lane/lane.h"
#include "lane/pids.h"
#include "lane/proc_file.h"
#include "lane/reaper.h"
#include "lane/removals.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <linux/netlink.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ALL_NAMESPACES (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC)

enum {
    SPEC_SCRATCH,
    SPEC_KEPT,
    SPEC_KIND,
    SPEC_NETWORK,
    SPEC_RESERVED,
    SPEC_LINKS,
    SPEC_FILE_LIMIT,
    SPEC_LOGS,
    SPEC_MOUNTS,
};

/* Best first. Root can do without a user namespace where those are switched off, and a container
 * that masks parts of /proc lets no one mount another. */
static const int isolated_attempts[] = {
    ALL_NAMESPACES,
    ALL_NAMESPACES & ~CLONE_NEWUSER,
    ALL_NAMESPACES & ~CLONE_NEWPID,
};

static MachineNetwork machine;
static pid_t dispatcher;

static bool make_plain_temp_folder(const LaneSpec *spec, GError **error)
{
    g_autofree char *folder = g_build_filename(spec->scratch, TEMP_UPPER_NAME, NULL);
    if (!folder_make(folder, error))
        return false;
    if (spec->links_temp_files)
        entries_link(machine_temp_folder(), folder, spec->kind == LANE_MAPPED_PORTS);
    return g_setenv("TMPDIR", folder, true);
}

static bool enter_lane(const LaneSpec *spec, int namespaces, Network *network,
                       Filesystem **filesystem, GString *missing_isolation, GError **error)
{
    if (!spec_copies_temp(spec) && !make_plain_temp_folder(spec, error))
        return false;
    if (namespaces == 0)
        return true;
    if ((namespaces & CLONE_NEWPID) == 0)
        g_string_append(missing_isolation,
                        "lanes see each other's processes, as a pid namespace failed\n");
    if ((namespaces & CLONE_NEWNET) != 0 && !network_set_up(network, &machine, error))
        return false;
    *filesystem = filesystem_mount(spec, namespaces & CLONE_NEWPID, missing_isolation, error);
    if (*filesystem == NULL)
        return false;
    if (spec_copies_temp(spec))
        g_setenv("TMPDIR", filesystem_temp_folder(*filesystem), true);
    if ((namespaces & CLONE_NEWPID) != 0)
        pids_open(dispatcher);
    return true;
}

static G_NORETURN void give_up(int keeper, const GError *error)
{
    channel_send(keeper, WORDS("failed", error->message), NULL, 0);
    _exit(EXIT_FAILURE);
}

/* Tells the keeper that the lane is ready, with the trap for its calls and then the descriptors of
 * an outbound handler, as far as they can be had. */
static void hand_over_calls(const LaneSpec *spec, int namespaces, int keeper, GError **sealed,
                            GError **unwatched)
{
    int fds[1 + OUTBOUND_FDS];
    bool wants_outbound = (namespaces & CLONE_NEWNET) != 0 && spec->network == NETWORK_AUTO;
    size_t count = wants_outbound ? network_open_outbound(fds + 1, sealed) : 0;
    fds[0] = spec->kind != LANE_PLAIN ? watch_install(spec, count > 0, unwatched) : -1;
    if (fds[0] < 0 && spec->kind == LANE_MAPPED_PORTS)
        give_up(keeper, *unwatched);
    if (fds[0] < 0 && count > 0)
        *sealed = g_error_copy(*unwatched);
    channel_send(keeper, WORDS("ok"), fds, fds[0] >= 0 ? 1 + count : 0);
    close(keeper);
    for (size_t i = 0; i <= count; i++)
        fd_close(&fds[i]);
}

/* Outside a pid namespace, the process must outlive its parent long enough to end the rest. */
static void adopt_orphans(int namespaces)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, namespaces & CLONE_NEWPID ? SIGKILL : SIGHUP);
}

static G_NORETURN void run_agent(const LaneSpec *spec, int namespaces, int keeper)
{
    prctl(PR_SET_NAME, "lanes-agent");
    adopt_orphans(namespaces);
    /* This waits for the id maps, and fails if the keeper died before the line above. */
    Message go = MESSAGE_INIT;
    if (!channel_receive(keeper, &go))
        _exit(EXIT_FAILURE);
    if (spec->kind == LANE_MAPPED_PORTS) {
        if (!reaper_start())
            _exit(EXIT_FAILURE);
        adopt_orphans(namespaces);
    }

    GError *error = NULL;
    Network network = {0};
    Filesystem *filesystem = NULL;
    GString *missing_isolation = g_string_new(NULL);
    if (!enter_lane(spec, namespaces, &network, &filesystem, missing_isolation, &error))
        give_up(keeper, error);
    int folders[] = {open("/", O_PATH | O_CLOEXEC),
                     filesystem != NULL ? filesystem_memory_store(filesystem) : -1};
    GError *sealed = NULL, *unwatched = NULL;
    hand_over_calls(spec, namespaces, keeper, &sealed, &unwatched);
    channel_send(CHANNEL_CONTROL_FD,
                 WORDS("ready", DECIMAL(getpid()), g_strchomp(missing_isolation->str),
                       sealed != NULL ? sealed->message : "",
                       unwatched != NULL ? unwatched->message : "", g_getenv("TMPDIR")),
                 folders, (namespaces != 0) + (folders[1] >= 0));
    agent_serve(&network);
    if (filesystem != NULL && !filesystem_keep_written(filesystem, &error))
        channel_send(CHANNEL_EVENTS_FD, WORDS("warning", error->message), NULL, 0);
    _exit(EXIT_SUCCESS);
}

/* Every id that we can see, mapped to itself. */
static char *identity_map(const char *file)
{
    g_autofree char *ours = proc_file_read("/proc/self/%s", file);
    GString *map = g_string_new(NULL);
    for (char *at = ours; at != NULL && at[strspn(at, " \n")] != '\0';) {
        unsigned long first = strtoul(at, &at, 10);
        strtoul(at, &at, 10);
        g_string_append_printf(map, "%lu %lu %lu\n", first, first, strtoul(at, &at, 10));
    }
    return g_string_free(map, false);
}

/* Root keeps its power over every user's files only if they are all mapped. Anyone else may map
 * just their own id, and so stays that user inside. */
static bool map_ids(pid_t agent, const char *file, unsigned own_id)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", agent, file);
    g_autofree char *all = identity_map(file);
    if (geteuid() == 0 && proc_file_write(path, all))
        return true;
    g_autofree char *setgroups = g_strdup_printf("/proc/%d/setgroups", agent);
    g_autofree char *one = g_strdup_printf("%u %u 1\n", own_id, own_id);
    return proc_file_write(setgroups, "deny") && proc_file_write(path, one);
}

static bool await_agent(pid_t agent, int namespaces, int channel, Message *reply, GError **error)
{
    if ((namespaces & CLONE_NEWUSER) != 0 &&
        !(map_ids(agent, "uid_map", geteuid()) && map_ids(agent, "gid_map", getegid())))
        return fail_errno(error, EXIT_SETUP, "cannot map ids in a user namespace");
    if (!channel_send(channel, WORDS("go"), NULL, 0) || !channel_receive(channel, reply))
        return fail_errno(error, EXIT_SETUP, "the lane died as it started");
    return message_is(reply, "ok", 0) || fail(error, EXIT_SETUP, "%s", reply->words[1]);
}

/* Returns the agent once it is ready, or 0. Its `reply` is from hand_over_calls. */
static pid_t start_agent(const LaneSpec *spec, int namespaces, Message *reply, GError **error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_errno(error, EXIT_SETUP, "cannot make a lane");
    autofd int ours = pair[0], theirs = pair[1];
    if (spec->network == NETWORK_HOST)
        namespaces &= ~CLONE_NEWNET;
    pid_t agent = (pid_t)syscall(SYS_clone, namespaces | SIGCHLD, NULL, NULL, NULL, NULL);
    if (agent < 0 && errno == ENOSPC)
        return fail(error, EXIT_SETUP, "a limit in /proc/sys/user allows no more namespaces");
    if (agent < 0)
        return fail_errno(error, EXIT_SETUP, "the kernel refused to make the lane");
    if (agent == 0) {
        fd_close(&ours);
        run_agent(spec, namespaces, theirs);
    }
    fd_close(&theirs);
    if (await_agent(agent, namespaces, ours, reply, error))
        return agent;
    kill(agent, SIGKILL);
    waitpid(agent, NULL, 0);
    return 0;
}

/* Under Yama's stricter settings, and some containers' filters, no process may read another. */
static bool can_map_ports(GError **error)
{
    autofd int diag = network_open_diag(error);
    return diag >= 0 && trap_can_read_children(error);
}

/* On failure the error is the first attempt's, which says most about the machine. */
static pid_t start_best_agent(const LaneSpec *spec, Message *reply, GError **error)
{
    if (spec->kind == LANE_PLAIN)
        return start_agent(spec, 0, reply, error);
    machine = network_of_machine();
    if (spec->kind == LANE_MAPPED_PORTS)
        return can_map_ports(error) ? start_agent(spec, 0, reply, error) : 0;
    pid_t agent = 0;
    for (size_t i = 0; agent == 0 && i < G_N_ELEMENTS(isolated_attempts); i++)
        agent = start_agent(spec, isolated_attempts[i], reply, i == 0 ? error : NULL);
    return agent;
}

static gboolean on_agent_exit(int fd, GIOCondition condition, void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE;
}

static gboolean continue_agent(void *agent)
{
    process_continue_if_stopped(GPOINTER_TO_INT(agent));
    return G_SOURCE_CONTINUE;
}

static void serve_calls(const LaneSpec *spec, pid_t agent, const int *fds)
{
    static OutboundConfig config;
    config = (OutboundConfig){fds + 1, machine.addresses, spec->reserved, spec->scratch,
                              socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG)};
    watch_serve(fds[0], spec, &config, agent);
    autofd int agent_fd = (int)syscall(SYS_pidfd_open, agent, 0);
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, false);
    g_unix_fd_add(agent_fd, G_IO_IN, on_agent_exit, loop);
    g_timeout_add_seconds(1, continue_agent, GINT_TO_POINTER(agent));
    g_main_loop_run(loop);
}

static void keep(const LaneSpec *spec)
{
    g_autoptr(GError) error = NULL;
    g_auto(Message) reply = MESSAGE_INIT;
    pid_t agent = start_best_agent(spec, &reply, &error);
    if (agent == 0) {
        channel_send(CHANNEL_CONTROL_FD, WORDS("failed", error->message), NULL, 0);
        return;
    }
    close(CHANNEL_CONTROL_FD);
    if (reply.fds[0] >= 0)
        serve_calls(spec, agent, reply.fds);
    process_reap(agent);
    /* An agent that was killed outside a pid namespace leaves its processes to us. */
    descendants_end(NULL, NULL);
    while (waitpid(-1, NULL, WNOHANG | __WALL) > 0)
        continue;
}

/* The dispatcher takes what tests left, and then closes the socket. So does its death. */
static void await_release(void)
{
    g_auto(Message) late_answer = MESSAGE_INIT;
    channel_send(CHANNEL_EVENTS_FD, WORDS("emptied"), NULL, 0);
    while (channel_receive(CHANNEL_EVENTS_FD, &late_answer))
        continue;
}

int lane_keeper_main(void)
{
    prctl(PR_SET_NAME, "lanes-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int fd = CHANNEL_CONTROL_FD; fd < CHANNEL_FIRST_FREE_FD; fd++)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    /* Only the end of the control socket ends a lane, so that it always cleans up. */
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int *number = (const int[]){SIGCHLD, SIGHUP, SIGINT, SIGTERM, 0}; *number; number++)
        sigaddset(&blocked, *number);
    sigprocmask(SIG_BLOCK, &blocked, NULL);

    g_auto(Message) request = MESSAGE_INIT;
    if (!channel_receive(CHANNEL_CONTROL_FD, &request) || request.count < SPEC_MOUNTS)
        return EXIT_FAULT;
    g_autoptr(GArray) mounts = mounts_new();
    for (size_t i = SPEC_MOUNTS; i + 2 < request.count; i += 3)
        mounts_append(mounts, message_number(&request, i), request.words[i + 1],
                      request.words[i + 2]);
    g_auto(GStrv) reserved = g_strsplit(request.words[SPEC_RESERVED], " ", -1);
    LaneSpec spec = {.kind = message_number(&request, SPEC_KIND),
                     .network = message_number(&request, SPEC_NETWORK),
                     .reserved = (const char *const *)reserved,
                     .scratch = request.words[SPEC_SCRATCH],
                     .kept_folder = request.words[SPEC_KEPT],
                     .mounts = mounts,
                     .links_temp_files = message_number(&request, SPEC_LINKS),
                     .logs_inputs = message_number(&request, SPEC_LOGS)};
    file_limit_raise(message_number(&request, SPEC_FILE_LIMIT));
    dispatcher = getppid();
    /* While the machine's links are in sight. */
    machine_temp_folder();
    g_autofree char *all_lanes = g_path_get_dirname(spec.scratch);
    int hold = scratch_hold(all_lanes);
    keep(&spec);
    await_release();
    removals_carry_out(spec.scratch);
    tree_remove(spec.scratch);
    fd_close(&hold);
    scratch_remove_if_abandoned(all_lanes);
    return EXIT_PASSED;
}
