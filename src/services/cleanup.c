/* The messages, as in lane/channel.h:
 *   SCRATCH RECORD FOLDER SPARE_FOLDER LIMIT COUNT ARG... VARIABLE...
 *                              + the lock of SCRATCH, the awaited, and perhaps the record
 *   "settled"
 *   "begin"                    -> "ok" | "failed" WHY
 */
#include "services/cleanup.h"

#include "base/files.h"
#include "base/loop.h"
#include "base/process.h"
#include "base/scratch.h"
#include "base/secrets.h"
#include "base/text.h"
#include "lane/channel.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define SETTLING_USEC G_TIME_SPAN_SECOND

enum {
    WORD_SCRATCH,
    WORD_RECORD,
    WORD_FOLDER,
    WORD_SPARE_FOLDER,
    WORD_LIMIT,
    WORD_COUNT,
    WORD_ARGV,
};

enum {
    FD_SCRATCH,
    FD_AWAITED,
    FD_RECORD = FD_AWAITED + CLEANUP_AWAITED,
};

enum {
    LANE_PATIENCE_MS = 20000,
    OUTPUT_KEPT = 2048,
};

struct Cleanup {
    GPid process;
    int channel;
    unsigned watch; /* 0 once there is something to read */
    bool has_begun;
};

static void keep_line(const char *line, void *output)
{
    GString *text = output;
    g_string_append_printf(text, "\n%s", strlen(line) <= OUTPUT_KEPT ? line : "[a long line]");
    /* Whole lines go, so that no secret is cut in two. */
    for (const char *next; text->len > OUTPUT_KEPT && (next = strchr(text->str + 1, '\n')) != NULL;)
        g_string_erase(text, 0, next - text->str);
}

static void take_variables(char *const *variables)
{
    for (; *variables != NULL; variables++) {
        g_auto(GStrv) parts = g_strsplit(*variables, "=", 2);
        if (parts[0] != NULL && parts[1] != NULL)
            g_setenv(parts[0], parts[1], true);
        else if (parts[0] != NULL)
            g_unsetenv(parts[0]);
    }
}

/* Returns what went wrong, or NULL. */
static char *run_command(const Message *request)
{
    char **words = request->words + WORD_ARGV;
    size_t count = message_number(request, WORD_COUNT);
    take_variables(words + count);
    const char *folder = request->words[WORD_FOLDER];
    if (chdir(folder) < 0 && chdir(folder = request->words[WORD_SPARE_FOLDER]) < 0)
        folder = "/";
    g_setenv("PWD", folder, true);
    g_autofree char *program = g_find_program_in_path(words[0]);
    if (program == NULL)
        return g_strdup_printf("%s was not found", words[0]);
    g_autofree const char **argv = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        argv[i] = i == 0 ? program : words[i];

    int64_t usec = g_ascii_strtoll(request->words[WORD_LIMIT], NULL, 10);
    autofd int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    struct itimerspec limit = {.it_value = {usec / G_USEC_PER_SEC, usec % G_USEC_PER_SEC * 1000}};
    timerfd_settime(timer, 0, &limit, NULL);
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    int code = 0;
    if (process_run(&(ProcessRequest){argv, NULL, folder, timer, keep_line, output}, NULL, &code,
                    &error))
        return code == 0 ? NULL
                         : g_strdup_printf("%s exited with code %d%s", words[0], code, output->str);
    g_autofree char *time = text_duration(usec);
    return error_exit_code(error) == EXIT_CANCELLED
               ? g_strdup_printf("%s did not end within %s (see `timeout`)%s", words[0], time,
                                 output->str)
               : g_strdup(error->message);
}

int cleanup_main(void)
{
    prctl(PR_SET_NAME, "lanes-cleanup");
    g_auto(Message) request = MESSAGE_INIT;
    g_auto(Message) order = MESSAGE_INIT;
    if (!channel_receive(STDIN_FILENO, &request) || request.count <= WORD_ARGV)
        return EXIT_FAULT;
    bool is_settled = false;
    while (channel_receive(STDIN_FILENO, &order) && message_is(&order, "settled", 0))
        is_settled = true;
    /* If lanes has gone, what is still making the thing or using it has to go first. */
    for (size_t i = FD_AWAITED; order.count == 0 && i < FD_RECORD; i++)
        poll(&(struct pollfd){request.fds[i], POLLIN}, 1, LANE_PATIENCE_MS);
    if (!is_settled)
        g_usleep(SETTLING_USEC);
    g_autofree char *problem = run_command(&request);
    if (problem == NULL && is_settled)
        unlink(request.words[WORD_RECORD]);
    channel_send(STDIN_FILENO, problem == NULL ? WORDS("ok") : WORDS("failed", problem), NULL, 0);
    fd_close(&request.fds[FD_SCRATCH]);
    scratch_remove_if_abandoned(request.words[WORD_SCRATCH]);
    return EXIT_PASSED;
}

/* Whatever tells the run's processes to end is a reason for this one to work. */
static void leave_session(void *unused)
{
    setsid();
    sigset_t blocked;
    sigfillset(&blocked);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
}

static bool send_spec(int channel, const CleanupSpec *spec, const char *scratch)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, scratch, spec->record != NULL ? spec->record : "",
                            spec->folder, spec->spare_folder, DECIMAL(spec->limit_usec),
                            DECIMAL(g_strv_length((char **)spec->argv)), NULL);
    g_strv_builder_addv(builder, (const char **)spec->argv);
    g_strv_builder_addv(builder, (const char **)spec->variables);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    int fds[] = {[FD_SCRATCH] = scratch_hold(scratch), [FD_RECORD] = spec->record_fd};
    for (size_t i = 0; i < CLEANUP_AWAITED; i++)
        fds[FD_AWAITED + i] =
            spec->awaited[i] > 0 ? (int)syscall(SYS_pidfd_open, spec->awaited[i], 0) : -1;
    /* This is always readable, so nothing waits for it. */
    for (size_t i = 0; i < FD_RECORD; i++)
        fds[i] = fds[i] >= 0 ? fds[i] : open("/dev/null", O_RDONLY | O_CLOEXEC);
    bool is_sent =
        channel_send(channel, (const char *const *)words, fds, FD_RECORD + (spec->record != NULL));
    for (size_t i = 0; i < FD_RECORD; i++)
        fd_close(&fds[i]);
    return is_sent;
}

static gboolean on_answer(int fd, GIOCondition condition, void *cleanup)
{
    ((Cleanup *)cleanup)->watch = 0;
    loop_wake();
    return G_SOURCE_REMOVE;
}

Cleanup *cleanup_new(const CleanupSpec *spec, GError **error)
{
    const char *scratch = scratch_folder(error);
    int pair[2];
    if (scratch == NULL)
        return NULL;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_errno_null(error, EXIT_SETUP, "cannot start a process");
    autofd int ours = pair[0], theirs = pair[1];
    if (!send_spec(ours, spec, scratch))
        return fail_errno_null(error, EXIT_SETUP, "cannot hand over a command");
    GPid process;
    if (!g_spawn_async_with_fds(NULL, (char **)WORDS("/proc/self/exe", "lanes", CLEANUP_ARGUMENT),
                                NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO |
                                    G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                                leave_session, NULL, &process, theirs, -1, -1, error))
        return NULL;
    Cleanup *cleanup = NEW(Cleanup, process, g_steal_fd(&ours));
    cleanup->watch = g_unix_fd_add(cleanup->channel, G_IO_IN | G_IO_HUP, on_answer, cleanup);
    return cleanup;
}

void cleanup_settle(Cleanup *cleanup)
{
    if (!cleanup->has_begun)
        channel_send(cleanup->channel, WORDS("settled"), NULL, 0);
}

void cleanup_begin(Cleanup *cleanup)
{
    if (!cleanup->has_begun)
        channel_send(cleanup->channel, WORDS("begin"), NULL, 0);
    cleanup->has_begun = true;
}

bool cleanup_is_over(const Cleanup *cleanup)
{
    return cleanup->watch == 0;
}

bool cleanup_finish(Cleanup *cleanup, GError **error)
{
    cleanup_begin(cleanup);
    g_clear_handle_id(&cleanup->watch, g_source_remove);
    process_reap(cleanup->process);
    g_auto(Message) answer = MESSAGE_INIT;
    channel_receive(cleanup->channel, &answer);
    fd_close(&cleanup->channel);
    g_free(cleanup);
    if (message_is(&answer, "ok", 0))
        return true;
    g_autofree char *why = secrets_scrub(
        message_is(&answer, "failed", 1) ? answer.words[1] : "the process that held it was killed");
    return fail(error, EXIT_SETUP, "%s", why);
}
