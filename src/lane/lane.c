#include "lane/lane.h"

#include "base/collections.h"
#include "base/file_limit.h"
#include "base/files.h"
#include "base/process.h"
#include "base/scratch.h"
#include "base/text.h"
#include "lane/channel.h"
#include "lane/files/copies.h"
#include "lane/files/overlay.h"
#include "lane/proc_file.h"
#include "lane/removals.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <linux/openat2.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum {
    REPLY_MS = 60000,
    /* So often a keeper is continued if it has been stopped, which stalls its whole lane. */
    STOP_CHECK_MS = 500,
};

typedef struct {
    LaneExit on_exit;
    void *data;
} Watcher;

struct Lane {
    pid_t keeper;
    int control, events;
    int root; /* the lane's "/" */
    int parent_pid;
    char *scratch, *exchange, *temp, *tmpdir, *missing_isolation, *sealed_by, *unwatched_by;
    ClaimListener listener;
    bool is_watched;
    unsigned events_source; /* 0 once the agent has gone */
    unsigned stop_timer;
    bool is_empty;
    GHashTable *watchers;  /* id -> Watcher */
    GHashTable *unowned;   /* id -> flags, of each process whose claims the lane allows itself */
    char **late_variables; /* may be NULL */
    LaneCopies copies;
    GString *warnings;
};

static void report_exit(Lane *lane, int id, int status, const char *const *leftovers)
{
    g_autofree Watcher *watcher = NULL;
    if (lane->listener.ended != NULL)
        lane->listener.ended(id, lane->listener.data);
    if (g_hash_table_steal_extended(lane->watchers, GINT_TO_POINTER(id), NULL, (void **)&watcher))
        watcher->on_exit(status, leftovers, watcher->data);
}

static void report_claim(Lane *lane, Claim *claim)
{
    claim->name = copies_real_path(&lane->copies, claim->name);
    int flags =
        GPOINTER_TO_INT(g_hash_table_lookup(lane->unowned, GINT_TO_POINTER(claim->process)));
    bool is_of_service = (flags & SPAWN_SERVICE) != 0 && claim->kind == CLAIM_PRIVATE;
    bool is_of_server = claim->kind == CLAIM_DIAL || claim->kind == CLAIM_SERVER;
    bool is_heard = lane->listener.hears_services && claim->kind <= CLAIM_BULK;
    if (is_of_service)
        copies_leave_out(&lane->copies, claim->name);
    if (flags != 0)
        claim->process = 0;
    if (lane->listener.claimed != NULL && (flags == 0 || is_of_server || is_heard))
        lane->listener.claimed(claim, lane->listener.data);
    else if (lane->control >= 0)
        lane_allow(lane, claim->ticket, is_of_service ? ALLOW_NAME : ALLOW_KIND);
}

/* False once the lane is empty, and when nothing has come in time. */
static bool read_event(Lane *lane)
{
    g_auto(Message) event = MESSAGE_INIT;
    bool has_come = channel_receive(lane->events, &event);
    lane->is_empty = has_come ? message_is(&event, "emptied", 0) : errno != EAGAIN;
    if (!has_come || lane->is_empty)
        return false;
    if (message_is(&event, "exited", 2))
        report_exit(lane, message_number(&event, 1), message_number(&event, 2),
                    (const char *const *)event.words + 3);
    else if (message_is(&event, "claim", 5))
        report_claim(lane,
                     &(Claim){message_number(&event, 1), event.words[2], message_number(&event, 3),
                              message_number(&event, 4), message_number(&event, 5)});
    else if (message_is(&event, "warning", 1))
        g_string_append_printf(lane->warnings, "%s\n", event.words[1]);
    return true;
}

static gboolean on_event(int fd, GIOCondition condition, void *data)
{
    Lane *lane = data;
    if (read_event(lane))
        return G_SOURCE_CONTINUE;
    lane->events_source = 0;
    report_exit(lane, 0, -1, NULL);
    g_autoptr(GList) ids = g_hash_table_get_keys(lane->watchers);
    for (GList *id = ids; id != NULL; id = id->next)
        report_exit(lane, GPOINTER_TO_INT(id->data), -1, (const char *const[]){NULL});
    return G_SOURCE_REMOVE;
}

/* The copy is above the numbers that it is to take in the keeper, so no move overwrites another. */
static int pass_down(posix_spawn_file_actions_t *actions, int fd, int target)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, CHANNEL_FIRST_FREE_FD);
    posix_spawn_file_actions_adddup2(actions, copy, target);
    return copy;
}

static bool socket_pair(int *ours, int *theirs)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return false;
    *ours = pair[0];
    *theirs = pair[1];
    struct timeval timeout = {.tv_usec = STOP_CHECK_MS * G_TIME_SPAN_MILLISECOND};
    return setsockopt(*ours, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0;
}

static bool start_keeper(Lane *lane, int held_fd, GError **error)
{
    autofd int control = -1, events = -1, null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0 || !socket_pair(&lane->control, &control) || !socket_pair(&lane->events, &events))
        return fail_errno(error, EXIT_SETUP, "cannot make a lane");

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, null, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, null, STDOUT_FILENO);
    int copies[] = {pass_down(&actions, control, CHANNEL_CONTROL_FD),
                    pass_down(&actions, events, CHANNEL_EVENTS_FD),
                    pass_down(&actions, held_fd >= 0 ? held_fd : null, CHANNEL_HELD_FD)};
    posix_spawn_file_actions_addclosefrom_np(&actions, CHANNEL_FIRST_FREE_FD);
    /* In a session of its own, a signal to our group cannot stop it from cleaning up. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int problem = posix_spawn(&lane->keeper, "/proc/self/exe", &actions, &attributes,
                              (char *const *)WORDS("lanes", LANE_KEEPER_ARGUMENT), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++)
        fd_close(&copies[i]);
    errno = problem;
    return problem == 0 || fail_errno(error, EXIT_SETUP, "cannot start a lane");
}

static gboolean continue_keeper(void *lane)
{
    process_continue_if_stopped(((Lane *)lane)->keeper);
    return G_SOURCE_CONTINUE;
}

static bool await_reply(Lane *lane, Message *reply)
{
    for (int waited_ms = STOP_CHECK_MS; !channel_receive(lane->control, reply);
         waited_ms += STOP_CHECK_MS) {
        if (errno != EAGAIN || waited_ms >= REPLY_MS)
            return false;
        continue_keeper(lane);
    }
    return true;
}

static bool ask(Lane *lane, const char *const *words, Message *reply, GError **error)
{
    if (!channel_send(lane->control, words, NULL, 0) || !await_reply(lane, reply)) {
        /* A late answer would be taken for the next request's. */
        fail_errno(error, EXIT_SETUP, "the lane does not answer");
        lane_close(lane);
        return false;
    }
    return !message_is(reply, "failed", 1) || fail(error, EXIT_SETUP, "%s", reply->words[1]);
}

static bool set_up(Lane *lane, const LaneSpec *spec, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *reserved = g_strjoinv(" ", (char **)spec->reserved);
    g_strv_builder_add_many(builder, lane->scratch, spec->kept_folder, DECIMAL(spec->kind),
                            DECIMAL(spec->network), reserved, DECIMAL(spec->links_temp_files),
                            DECIMAL(file_limit_original()), DECIMAL(spec->logs_inputs), NULL);
    lane->copies = copies_begin(spec, lane->scratch, lane->exchange);
    for (EACH_AT(const Mount, mount, lane->copies.mounts))
        g_strv_builder_add_many(builder, DECIMAL(mount->kind), mount->path, mount->name, NULL);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_auto(Message) reply = MESSAGE_INIT;
    if (!ask(lane, (const char *const *)words, &reply, error))
        return false;
    lane->parent_pid = message_number(&reply, 1);
    if (reply.words[2][0] != '\0')
        lane->missing_isolation = g_strdup(reply.words[2]);
    if (reply.words[3][0] != '\0')
        lane->sealed_by = g_strdup(reply.words[3]);
    if (reply.words[4][0] != '\0')
        lane->unwatched_by = g_strdup(reply.words[4]);
    lane->is_watched = spec->kind != LANE_PLAIN && lane->unwatched_by == NULL;
    lane->tmpdir = g_strdup(reply.words[5]);
    lane->root = g_steal_fd(&reply.fds[0]);
    copies_set_ready(&lane->copies, g_steal_fd(&reply.fds[1]));
    /* Only now that its mounts are made may servers of other users reach the lane's TMPDIR. */
    chmod(lane->scratch, 0711);
    lane->stop_timer = g_timeout_add(STOP_CHECK_MS, continue_keeper, lane);
    lane->events_source = g_unix_fd_add(lane->events, G_IO_IN, on_event, lane);
    return true;
}

static bool make_scratch(Lane *lane, GError **error)
{
    if ((lane->scratch = scratch_make("", error)) == NULL)
        return false;
    lane->exchange = g_build_filename(lane->scratch, "exchange", NULL);
    lane->temp = g_build_filename(lane->scratch, TEMP_UPPER_NAME, NULL);
    return mkdir(lane->exchange, 0700) == 0 ||
           fail_errno(error, EXIT_SETUP, "cannot make the folder %s", lane->exchange);
}

Lane *lane_open(const LaneSpec *spec, GError **error)
{
    Lane *lane = NEW(Lane, .control = -1, .events = -1, .root = -1,
                     .watchers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     .unowned = g_hash_table_new(NULL, NULL), .warnings = g_string_new(NULL));
    if (make_scratch(lane, error) && start_keeper(lane, spec->held_fd, error) &&
        set_up(lane, spec, error))
        return lane;
    g_free(lane_free(lane));
    return NULL;
}

void lane_catch_up(Lane *lane, char **variables)
{
    lane->copies.opened_at = g_get_real_time();
    g_strfreev(lane->late_variables);
    lane->late_variables = g_strdupv(variables);
}

void lane_close(Lane *lane)
{
    if (lane->control >= 0)
        channel_send(lane->events, WORDS("close"), NULL, 0);
    fd_close(&lane->control);
    fd_close(&lane->root);
}

static void await_empty(Lane *lane)
{
    lane_close(lane);
    g_clear_handle_id(&lane->events_source, g_source_remove);
    g_clear_handle_id(&lane->stop_timer, g_source_remove);
    g_hash_table_remove_all(lane->watchers);
    ClaimListener listener = lane->listener;
    lane->listener = (ClaimListener){0};
    while (lane->keeper > 0 && !lane->is_empty)
        if (!read_event(lane))
            continue_keeper(lane);
    if (listener.ended != NULL)
        listener.ended(0, listener.data);
}

void lane_take_changes(Lane *lane, ChangeTaker take, void *data)
{
    await_empty(lane);
    copies_visit(&lane->copies, take, data);
}

char *lane_free(Lane *lane)
{
    await_empty(lane);
    copies_clear(&lane->copies);
    shutdown(lane->events, SHUT_RDWR);
    if (lane->keeper > 0)
        process_reap(lane->keeper);
    /* Left only when the keeper was killed, or never started. */
    removals_carry_out(lane->scratch);
    tree_remove(lane->scratch);
    char *warnings = g_string_free(lane->warnings, lane->warnings->len == 0);
    fd_close(&lane->events);
    g_hash_table_unref(lane->watchers);
    g_hash_table_unref(lane->unowned);
    g_strfreev(lane->late_variables);
    g_free(lane->scratch);
    g_free(lane->exchange);
    g_free(lane->temp);
    g_free(lane->tmpdir);
    g_free(lane->missing_isolation);
    g_free(lane->sealed_by);
    g_free(lane->unwatched_by);
    g_free(lane);
    return warnings == NULL ? NULL : g_strchomp(warnings);
}

bool lane_is_alive(const Lane *lane)
{
    return lane->events_source != 0;
}

const char *lane_missing_isolation(const Lane *lane)
{
    return lane->missing_isolation;
}

const char *lane_sealed_by(const Lane *lane)
{
    return lane->sealed_by;
}

ConnectFailures lane_connect_failures(const Lane *lane)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/net/snmp", lane->parent_pid);
    autofd int fd = lane_open_path(lane, path, O_RDONLY);
    g_autofree char *table = proc_file_read("/proc/self/fd/%d", fd);
    return (ConnectFailures){proc_table_value(table, "OutNoRoutes"),
                             proc_table_value(table, "AttemptFails")};
}

const char *lane_unwatched_by(const Lane *lane)
{
    return lane->unwatched_by;
}

void lane_report_claims(Lane *lane, ClaimListener listener)
{
    lane->listener = listener;
}

void lane_allow(Lane *lane, int ticket, Allowance allowance)
{
    channel_send(lane->events, WORDS("allow", DECIMAL(ticket), DECIMAL(allowance)), NULL, 0);
}

int lane_socket(Lane *lane, int domain, int port)
{
    g_auto(Message) reply = MESSAGE_INIT;
    ask(lane, WORDS("socket", DECIMAL(domain), DECIMAL(port)), &reply, NULL);
    return g_steal_fd(&reply.fds[0]);
}

int lane_keeper_pid(const Lane *lane)
{
    return lane->keeper;
}

int lane_parent_pid(const Lane *lane)
{
    return lane->parent_pid;
}

const char *lane_temp_folder(const Lane *lane)
{
    return lane->temp;
}

int lane_open_temp_folder(const Lane *lane)
{
    return lane_open_path(lane, lane->tmpdir, O_PATH | O_DIRECTORY);
}

const char *lane_exchange_folder(const Lane *lane)
{
    return lane->exchange;
}

void lane_remove_at_end(const Lane *lane, const char *path)
{
    if (!removals_add(lane->scratch, path))
        g_string_append_printf(lane->warnings, "a killed run would have left %s\n", path);
}

void lane_remove_now(const Lane *lane, const char *path)
{
    tree_remove(path);
    removals_forget(lane->scratch, path);
}

char *lane_real_path(const Lane *lane, const char *path)
{
    return overlay_real_path(lane->scratch, copies_real_path(&lane->copies, path));
}

const char *lane_copy_of(const Lane *lane, const char *folder)
{
    return copies_mirrored(&lane->copies, folder);
}

bool lane_make_copy(Lane *lane, const char *folder, GError **error)
{
    return lane_copy_of(lane, folder) != NULL || copies_add_mirror(&lane->copies, folder) ||
           fail_errno(error, EXIT_SETUP, "cannot copy %s into %s (TMPDIR chooses another place)",
                      folder, lane->scratch);
}

int lane_open_path(const Lane *lane, const char *path, int flags)
{
    if (lane->root < 0)
        return open(path, flags | O_CLOEXEC);
    struct open_how how = {.flags = flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int fd;
    do /* The kernel gives up on ".." when anything is renamed or mounted meanwhile. */
        fd = (int)syscall(SYS_openat2, lane->root, path, &how, sizeof how);
    while (fd < 0 && errno == EAGAIN && strstr(path, "..") != NULL);
    return fd;
}

int lane_listen(Lane *lane, int *out_port, GError **error)
{
    g_auto(Message) reply = MESSAGE_INIT;
    if (!ask(lane, WORDS("listen"), &reply, error))
        return -1;
    *out_port = message_number(&reply, 1);
    return g_steal_fd(&reply.fds[0]);
}

void lane_connected(Lane *lane)
{
    channel_send(lane->control, WORDS("connected"), NULL, 0);
}

int lane_spawn(Lane *lane, const Spawn *spawn, LaneExit on_exit, void *data, GError **error)
{
    /* One count for all lanes, since process ids are chosen by it. */
    static int last_id;
    int id = ++last_id, flags = spawn->flags;
    if ((flags & (SPAWN_SERVICE | SPAWN_ALONE)) != 0) {
        g_hash_table_insert(lane->unowned, GINT_TO_POINTER(id), GINT_TO_POINTER(flags));
        flags |= SPAWN_CLAIMS;
    }
    /* Inside another lane, the processes have to keep that one's mark. */
    flags &= ~(lane->is_watched ? 0 : SPAWN_CLAIMS);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "spawn", DECIMAL(id), spawn->folder, DECIMAL(flags),
                            DECIMAL(g_strv_length((char **)spawn->argv)), NULL);
    g_strv_builder_addv(builder, (const char **)spawn->argv);
    if (lane->late_variables != NULL)
        g_strv_builder_addv(builder, (const char **)lane->late_variables);
    g_strv_builder_addv(builder, (const char **)spawn->variables);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    int fds[] = {spawn->output_fds[0], spawn->output_fds[1], STDIN_FILENO};
    if (!channel_send(lane->control, (const char *const *)words, fds,
                      (spawn->flags & SPAWN_READS_INPUT) != 0 ? 3 : 2)) {
        fail_errno(error, EXIT_SETUP, "cannot start %s in its lane", spawn->argv[0]);
        return 0;
    }
    g_hash_table_insert(lane->watchers, GINT_TO_POINTER(id), NEW(Watcher, on_exit, data));
    return id;
}

static int ascending(const void *left, const void *right)
{
    return GPOINTER_TO_INT(left) - GPOINTER_TO_INT(right);
}

GList *lane_service_processes(const Lane *lane)
{
    return g_list_sort(g_hash_table_get_keys(lane->unowned), ascending);
}

void lane_give_to(Lane *lane, int id)
{
    channel_send(lane->control, WORDS("own", DECIMAL(id)), NULL, 0);
}

void lane_signal(Lane *lane, int id, int signal_number)
{
    channel_send(lane->control, WORDS("signal", DECIMAL(id), DECIMAL(signal_number)), NULL, 0);
}

void lane_sweep(Lane *lane)
{
    channel_send(lane->control, WORDS("sweep"), NULL, 0);
}

void lane_forget(Lane *lane, int id)
{
    g_hash_table_remove(lane->watchers, GINT_TO_POINTER(id));
}

int lane_pid_of(Lane *lane, int id)
{
    g_auto(Message) reply = MESSAGE_INIT;
    return ask(lane, WORDS("pid", DECIMAL(id)), &reply, NULL) ? message_number(&reply, 1) : 0;
}

bool lane_has_strays(Lane *lane, int id)
{
    g_auto(Message) reply = MESSAGE_INIT;
    return ask(lane, WORDS("strays", DECIMAL(id)), &reply, NULL) && message_number(&reply, 1) > 0;
}
