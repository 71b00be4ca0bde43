#include "lane/child.h"

#include "base/files.h"
#include "base/secrets.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/wait.h>

enum {
    /* Past this much from one process, its log gets only the tail that the excerpt holds. */
    LOG_LIMIT = 8 << 20,
    /* A pipe holds 1 MiB at most, so this many reads empty one that nothing writes to any more. */
    DRAIN_READS = 32,
};

typedef struct {
    Child *child;
    int fd;
    unsigned source;
    Excerpt *text;
} Stream;

struct Child {
    Lane *lane;
    int id;
    Stream streams[2];
    char *log_path;
    int log_fd;
    size_t logged;
    GString *open_line; /* that waits for its end; NULL unless the log goes by lines */
    bool scrubs_log;
    void (*on_line)(const char *line, void *data);
    unsigned kill_timer;
    int64_t kill_at; /* 0 until it is asked to end */
    bool exited;
    int status;
    char **leftovers;
    void (*on_exit)(void *data);
    void *data;
};

/* The log is an aid: a failure to write it shows where the reports fail too. */
static void write_log(Child *child, const char *bytes, size_t length)
{
    if (child->log_fd < 0)
        child->log_fd = open(child->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    fd_write_all(child->log_fd, bytes, length);
}

static void write_lines(Child *child, size_t length)
{
    g_autoptr(GString) lines = g_string_new_len(child->open_line->str, (gssize)length);
    g_string_erase(child->open_line, 0, (gssize)length);
    if (child->scrubs_log)
        secrets_scrub_bytes(lines);
    write_log(child, lines->str, lines->len);
    for (size_t at = 0; child->on_line != NULL && at < lines->len;) {
        g_autofree char *line = g_strndup(lines->str + at, strcspn(lines->str + at, "\n"));
        child->on_line(line, child->data);
        at += strlen(line) + 1;
    }
}

static void add_to_log(Child *child, const char *bytes, size_t length)
{
    if (child->open_line == NULL) {
        write_log(child, bytes, length);
        return;
    }
    g_string_append_len(child->open_line, bytes, (gssize)length);
    const char *end = memrchr(bytes, '\n', length);
    if (end != NULL)
        write_lines(child, child->open_line->len - (bytes + length - end - 1));
}

static void close_line(Child *child)
{
    if (child->open_line != NULL && child->open_line->len > 0)
        write_lines(child, child->open_line->len);
}

static void log_within_limit(Child *child, const char *bytes, size_t length)
{
    if (child->log_path != NULL && child->logged < LOG_LIMIT)
        add_to_log(child, bytes, MIN(length, LOG_LIMIT - child->logged));
    child->logged += length;
}

void child_log_line(Child *child, const char *text)
{
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    log_within_limit(child, line, strlen(line));
}

static void stream_close(Stream *stream)
{
    g_clear_handle_id(&stream->source, g_source_remove);
    fd_close(&stream->fd);
}

/* Returns whether more may be waiting. */
static bool stream_read(Stream *stream)
{
    char chunk[1 << 16];
    ssize_t count = TEMP_FAILURE_RETRY(read(stream->fd, chunk, sizeof chunk));
    if (count <= 0) {
        if (count == 0 || errno != EAGAIN)
            stream_close(stream);
        return false;
    }
    excerpt_append(stream->text, chunk, count);
    log_within_limit(stream->child, chunk, count);
    return true;
}

static gboolean on_output(int fd, GIOCondition condition, void *stream)
{
    stream_read(stream);
    return G_SOURCE_CONTINUE;
}

/* Returns the end to write to, or -1. */
static int stream_open(Stream *stream)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    stream->fd = ends[0];
    g_unix_set_fd_nonblocking(stream->fd, true, NULL);
    stream->source = g_unix_fd_add(stream->fd, G_IO_IN, on_output, stream);
    return ends[1];
}

static void finish_log(Child *child)
{
    if (child->log_path == NULL || child->logged <= LOG_LIMIT)
        return;
    g_autofree char *tail = excerpt_tail(child->streams[0].text, child->logged - LOG_LIMIT);
    g_autofree char *ending = g_strdup_printf(
        "\n[lanes cut this process's output at %d MiB of %zu bytes; it ended with:]\n%s\n",
        LOG_LIMIT >> 20, child->logged, tail);
    add_to_log(child, ending, strlen(ending));
}

static void on_lane_exit(int status, const char *const *leftovers, void *data)
{
    Child *child = data;
    /* The pipes are not read to their end, which a process that was left behind could put off. */
    for (size_t i = 0; i < G_N_ELEMENTS(child->streams); i++) {
        Stream *stream = &child->streams[i];
        for (int reads = 0; reads < DRAIN_READS && stream->fd >= 0 && stream_read(stream); reads++)
            continue;
        stream_close(stream);
    }
    finish_log(child);
    close_line(child);
    g_clear_handle_id(&child->kill_timer, g_source_remove);
    child->exited = true;
    child->status = status;
    child->leftovers = g_strdupv((char **)leftovers);
    child->on_exit(child->data);
}

Child *child_start(Lane *lane, const ChildSpec *spec, GError **error)
{
    Child *child = g_new(Child, 1);
    *child =
        (Child){.lane = lane,
                .streams = {{child, -1, 0, excerpt_new(spec->output_limit)},
                            {child, -1, 0, excerpt_new(spec->output_limit)}},
                .log_path = g_strdup(spec->log_path),
                .log_fd = -1,
                .open_line = spec->scrubs_log || spec->on_line != NULL ? g_string_new(NULL) : NULL,
                .scrubs_log = spec->scrubs_log,
                .on_line = spec->on_line,
                .on_exit = spec->on_exit,
                .data = spec->data};
    autofd int output = stream_open(&child->streams[0]);
    autofd int errors = !spec->joins_streams ? stream_open(&child->streams[1]) : -1;
    Spawn spawn = {spec->argv,
                   spec->variables,
                   spec->folder,
                   {output, spec->joins_streams ? output : errors},
                   spec->flags};
    if (spawn.output_fds[0] < 0 || spawn.output_fds[1] < 0)
        fail_errno(error, EXIT_SETUP, "cannot start %s", spec->argv[0]);
    else
        child->id = lane_spawn(lane, &spawn, on_lane_exit, child, error);
    if (child->id == 0)
        g_clear_pointer(&child, child_free);
    return child;
}

void child_free(Child *child)
{
    if (child == NULL)
        return;
    if (child->id != 0 && !child->exited) {
        lane_forget(child->lane, child->id);
        lane_signal(child->lane, child->id, SIGKILL);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(child->streams); i++) {
        stream_close(&child->streams[i]);
        excerpt_free(child->streams[i].text);
    }
    g_clear_handle_id(&child->kill_timer, g_source_remove);
    close_line(child);
    if (child->open_line != NULL)
        g_string_free(child->open_line, true);
    fd_close(&child->log_fd);
    g_free(child->log_path);
    g_strfreev(child->leftovers);
    g_free(child);
}

int child_id(const Child *child)
{
    return child->id;
}

static gboolean on_timeout_over(void *data)
{
    Child *child = data;
    child->kill_timer = 0;
    lane_signal(child->lane, child->id, SIGKILL);
    return G_SOURCE_REMOVE;
}

void child_end(Child *child, int signal_number, unsigned timeout_ms)
{
    int64_t deadline = g_get_monotonic_time() + timeout_ms * G_TIME_SPAN_MILLISECOND;
    if (child->exited || (child->kill_at != 0 && child->kill_at <= deadline))
        return;
    if (child->kill_at == 0)
        lane_signal(child->lane, child->id, signal_number);
    child->kill_at = deadline;
    g_clear_handle_id(&child->kill_timer, g_source_remove);
    child->kill_timer = g_timeout_add(timeout_ms, on_timeout_over, child);
}

bool child_has_exited(const Child *child)
{
    return child->exited;
}

int child_status(const Child *child)
{
    return child->status;
}

char *child_describe_exit(const Child *child)
{
    return child->status < 0 ? g_strdup("was lost when its lane was killed")
                             : exit_status_text(child->status);
}

char *exit_status_text(int status)
{
    if (WIFEXITED(status))
        return g_strdup_printf("exited with code %d", WEXITSTATUS(status));
    int number = WTERMSIG(status);
    const char *name = sigabbrev_np(number);
    return g_strdup_printf("was ended by signal %d (SIG%s)%s", number, name != NULL ? name : "RT",
                           number == SIGKILL ? ", which the kernel also sends when memory runs out"
                                             : "");
}

const char *const *child_leftovers(const Child *child)
{
    return (const char *const *)child->leftovers;
}

const Excerpt *child_output(const Child *child)
{
    return child->streams[0].text;
}

const Excerpt *child_error_output(const Child *child)
{
    return child->streams[1].text;
}
