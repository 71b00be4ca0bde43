#include "lane/agent.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "lane/channel.h"
#include "lane/descendants.h"
#include "lane/lane.h"
#include "lane/spawn.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    Network *network;
    GHashTable *ids; /* pid -> id, for each living process that was asked for */
    int owner;       /* the id whose exit ends the orphans */
} Agent;

static void report_exit(Agent *agent, int id, int status)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "exited", DECIMAL(id), DECIMAL(status), NULL);
    if (id == agent->owner)
        descendants_end(agent->ids, builder);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    channel_send(CHANNEL_EVENTS_FD, (const char *const *)words, NULL, 0);
}

static void reap(Agent *agent)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        void *id;
        if (g_hash_table_steal_extended(agent->ids, GINT_TO_POINTER(pid), NULL, &id))
            report_exit(agent, GPOINTER_TO_INT(id), status);
    }
}

static void spawn(Agent *agent, Message *request)
{
    int id = message_number(request, SPAWN_ID);
    if ((message_number(request, SPAWN_FLAGS) & SPAWN_OWNS_LANE) != 0)
        agent->owner = id;
    pid_t pid = spawn_start(request);
    if (pid > 0) {
        g_hash_table_insert(agent->ids, GINT_TO_POINTER(pid), GINT_TO_POINTER(id));
        return;
    }
    dprintf(request->fds[1], "cannot start a process: %s\n", g_strerror(errno));
    report_exit(agent, id, W_EXITCODE(CANNOT_START, 0));
}

/* 0 once it has been reaped, so that a reused pid is never signalled. */
static pid_t pid_of(const Agent *agent, int id)
{
    TABLE_FOREACH(agent->ids, pid, known)
        if (GPOINTER_TO_INT(known) == id)
            return GPOINTER_TO_INT(pid);
    return 0;
}

static void send_signal(const Agent *agent, int id, int number)
{
    pid_t pid = pid_of(agent, id);
    /* A child that has only just been forked leads no group yet. */
    if (pid > 0 && kill(-pid, number) < 0)
        kill(pid, number);
}

static void answer_number(int number)
{
    channel_send(CHANNEL_CONTROL_FD, WORDS("ok", DECIMAL(number)), NULL, 0);
}

static void count_strays(Agent *agent, int id)
{
    void *pid = GINT_TO_POINTER(pid_of(agent, id));
    bool lives = g_hash_table_remove(agent->ids, pid);
    g_autoptr(GArray) found = descendants_find(agent->ids);
    if (lives)
        g_hash_table_insert(agent->ids, pid, GINT_TO_POINTER(id));
    answer_number((int)found->len - lives);
}

static void open_listener(Agent *agent)
{
    g_autoptr(GError) error = NULL;
    int port;
    autofd int fd = network_listen(agent->network, &port, &error);
    if (fd < 0)
        channel_send(CHANNEL_CONTROL_FD, WORDS("failed", error->message), NULL, 0);
    else
        channel_send(CHANNEL_CONTROL_FD, WORDS("ok", DECIMAL(port)), &fd, 1);
}

static void open_socket(int domain, int port)
{
    autofd int fd = socket(domain, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    Address address = address_loopback(domain, port);
    if (port != 0)
        (void)!connect(fd, &address.any, address_size(&address));
    channel_send(CHANNEL_CONTROL_FD, WORDS("ok"), &fd, fd >= 0);
}

static bool answer_request(Agent *agent)
{
    g_auto(Message) request = MESSAGE_INIT;
    if (!channel_receive(CHANNEL_CONTROL_FD, &request))
        return false;
    if (message_is(&request, "spawn", SPAWN_ARGV))
        spawn(agent, &request);
    else if (message_is(&request, "own", 1))
        agent->owner = message_number(&request, 1);
    else if (message_is(&request, "signal", 2))
        send_signal(agent, message_number(&request, 1), message_number(&request, 2));
    else if (message_is(&request, "pid", 1))
        answer_number(pid_of(agent, message_number(&request, 1)));
    else if (message_is(&request, "strays", 1))
        count_strays(agent, message_number(&request, 1));
    else if (message_is(&request, "sweep", 0))
        descendants_end(agent->ids, NULL);
    else if (message_is(&request, "socket", 2))
        open_socket(message_number(&request, 1), message_number(&request, 2));
    else if (message_is(&request, "listen", 0))
        open_listener(agent);
    else if (message_is(&request, "connected", 0))
        network_connected(agent->network);
    return true;
}

static bool answer_signal(Agent *agent, int signals)
{
    struct signalfd_siginfo received;
    if (read(signals, &received, sizeof received) < 0)
        return true;
    reap(agent);
    /* As process 1 the agent dies with its keeper, and a hang-up can only be a test's. */
    return received.ssi_signo != SIGHUP || getpid() == 1;
}

void agent_serve(Network *network)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    Agent agent = {network, ids, 0};
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGHUP);
    autofd int signals = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
    struct pollfd watched[] = {{signals, POLLIN}, {CHANNEL_CONTROL_FD, POLLIN}};
    while (signals >= 0 && TEMP_FAILURE_RETRY(poll(watched, G_N_ELEMENTS(watched), -1)) > 0) {
        if (watched[0].revents != 0 && !answer_signal(&agent, signals))
            break;
        if (watched[1].revents != 0 && !answer_request(&agent))
            break;
    }
    descendants_end(NULL, NULL);
    while (waitpid(-1, NULL, WNOHANG | __WALL) > 0)
        continue;
}
