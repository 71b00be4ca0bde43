#include "lane/calls/input_calls.h"

#include "base/files.h"
#include "base/text.h"
#include "lane/calls/input_writer.h"
#include "lane/calls/shapes.h"
#include "lane/net/connect_trap.h"
#include "lane/proc_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The latest file that was opened in the way of .NET's File.Create, which empties it only then. */
static struct {
    char *path;
    pid_t thread;
    int64_t reads;
} opened;

/* How often the thread's process has called read and its like, since .NET reads asynchronously on
 * another thread; -1 where the kernel does not count that. */
static int64_t reads_of(pid_t thread)
{
    g_autofree char *counts = proc_file_read("/proc/%d/io", thread);
    const char *line = counts != NULL ? strstr(counts, "syscr:") : NULL;
    return line != NULL ? g_ascii_strtoll(line + strlen("syscr:"), NULL, 10) : -1;
}

/* `token` is that of its entry. Returns whether anything is there, unless it is a use that may have
 * been logged before. */
static bool note_path(const TrappedCall *call, int process, char *given, unsigned uses,
                      uint32_t token)
{
    LanePath path;
    if (g_str_has_prefix(given, "/proc/") || g_str_has_prefix(given, "/sys/") ||
        input_writer_has_path(process, uses, given) || !lane_path_find(given, false, &path))
        return false;
    bool is_link = path.exists && S_ISLNK(path.status.st_mode);
    bool is_about_name =
        (uses & USE_REMOVES) != 0 || (uses & (USE_WRITES | USE_REPLACES)) == USE_REPLACES;
    if (is_link && !is_about_name && !lane_path_find(given, true, &path))
        return false;
    /* Who reads an assembly or a folder, and how often, tells a test from its runtime and
     * framework. */
    bool is_counted = uses == USE_READS && path.exists &&
                      (S_ISDIR(path.status.st_mode) || g_str_has_suffix(given, ".dll"));
    if (uses <= USE_READS && !is_counted)
        input_writer_remember_path(process, uses, given);
    input_writer_add(
        process,
        (InputLogEntry){.kind = LOG_PATH,
                        .uses = uses | (is_link ? PATH_IS_LINK : 0) |
                                (path.is_private ? PATH_IS_PRIVATE : 0),
                        .mode = path.exists ? path.status.st_mode : 0,
                        .pid = is_counted && strstr(given, "/shared/Microsoft.") == NULL
                                   ? proc_own_pid(call->thread)
                                   : 0,
                        .token = token,
                        .size = path.status.st_size,
                        .modified_usec = timespec_usec(path.status.st_mtim)},
        given, path.text);
    if (uses == (USE_READS | USE_WRITES | USE_CREATES)) {
        text_set(&opened.path, path.text);
        opened.thread = call->thread;
        opened.reads = reads_of(call->thread);
    }
    return path.exists;
}

static bool makes_for_owner(const TrappedCall *call)
{
    const Shape *shape = call_shape(call->number);
    int mode = shape->action == ACTION_MAKE_FOLDER ? shape->path.text + 1
               : shape->action == ACTION_OPEN      ? shape->flags + 1
                                                   : 0;
    return mode != 0 && (call->arguments[mode] & (S_IRWXG | S_IRWXO)) == 0;
}

static bool note_argument(const TrappedCall *call, int process, PathArguments where, unsigned uses)
{
    char first = '\0';
    /* An empty path stands for a descriptor. */
    g_autofree char *given =
        where.folder >= 0 && trap_read(call, where.text, &first, 1) == 1 && first == '\0'
            ? NULL
            : lane_path_absolute(call, where);
    return given != NULL &&
           note_path(call, process, given, uses,
                     uses == USE_CREATES && makes_for_owner(call) ? PATH_IS_OWNER_ONLY : 0);
}

static unsigned uses_of_open(uint64_t flags)
{
    if ((flags & O_PATH) != 0 || (flags & O_TMPFILE) == O_TMPFILE)
        return 0;
    if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL))
        return USE_CREATES;
    bool is_replaced = (flags & O_TRUNC) != 0;
    return ((flags & O_ACCMODE) != O_WRONLY && !is_replaced ? USE_READS : 0) |
           ((flags & O_ACCMODE) != O_RDONLY ? USE_WRITES : 0) |
           ((flags & O_CREAT) != 0 ? USE_CREATES : 0) | (is_replaced ? USE_REPLACES : 0);
}

/* .NET empties a file in this way once it has opened it. */
static void note_truncation(const TrappedCall *call, int process)
{
    g_autofree char *link =
        g_strdup_printf("/proc/%d/fd/%d", call->thread, (int)call->arguments[0]);
    g_autofree char *path = call->arguments[1] == 0 ? g_file_read_link(link, NULL) : NULL;
    if (path == NULL || path[0] != '/' || g_str_has_suffix(path, " (deleted)"))
        return;
    bool is_unread = opened.thread == call->thread && g_str_equal(opened.path, path) &&
                     opened.reads >= 0 && opened.reads == reads_of(call->thread);
    note_path(call, process, path, USE_WRITES | USE_REPLACES, is_unread ? PATH_WAS_NOT_READ : 0);
}

static void note_connection(const TrappedCall *call, int process, bool has_network)
{
    g_auto(TrappedConnect) socket = connect_trap_read(call);
    g_autofree char *name = connect_trap_has_name(&socket) && !connect_trap_is_abstract(&socket)
                                ? connect_trap_name(&socket)
                                : NULL;
    if (name == NULL)
        return;
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", call->thread);
    g_autofree char *here = g_file_read_link(link, NULL);
    g_autofree char *given = g_canonicalize_filename(name, here != NULL ? here : "/");
    note_path(call, process, given, 0, 0);
    LanePath path;
    if (!has_network && lane_path_find(given, true, &path) && path.exists && !path.is_private &&
        !connect_trap_sees_name(call, name))
        input_writer_add_server(process, CLAIM_SERVER, path.text);
}

static void note_rename(const TrappedCall *call, int process, const Shape *shape)
{
    const unsigned moves = USE_READS | USE_REMOVES | USE_MOVES;
    uint64_t flags = shape->flags != 0 ? call->arguments[shape->flags] : 0;
    bool has_source = note_argument(call, process, shape->path, moves);
    note_argument(call, process, shape->target,
                  !has_source                 ? 0
                  : flags == 0                ? USE_CREATES | USE_REPLACES
                  : flags == RENAME_NOREPLACE ? USE_CREATES
                                              : moves);
}

/* Only the agent has no mark, unless a process has replaced its own, as `sudo` may. */
static void note_unmarked(const TrappedCall *call)
{
    g_autofree char *name = proc_file_read("/proc/%d/comm", call->thread);
    if (name != NULL && !g_str_has_prefix(name, "lanes-"))
        input_writer_add_once(-1, LOG_UNMARKED, "");
}

void input_calls_note(const TrappedCall *call, bool has_network)
{
    const Shape *shape = input_writer_is_open() ? call_shape(call->number) : NULL;
    if (shape == NULL && (!input_writer_is_open() || call->number != SYS_connect))
        return;
    static const unsigned uses[] = {[ACTION_REPLACE] = USE_CREATES,
                                    [ACTION_DELETE] = USE_REMOVES,
                                    [ACTION_MAKE_FOLDER] = USE_CREATES,
                                    [ACTION_EXECUTE] = USE_READS};
    int process = trap_mark_of(call->thread);
    if (process == 0)
        note_unmarked(call);
    else if (shape == NULL)
        note_connection(call, process, has_network);
    else if (shape->action == ACTION_TRUNCATE_OPEN)
        note_truncation(call, process);
    else if (shape->action == ACTION_RENAME)
        note_rename(call, process, shape);
    else
        note_argument(call, process, shape->path,
                      shape->action <= ACTION_OPEN_HOW ? uses_of_open(call_open_flags(call, shape))
                                                       : uses[shape->action]);
    if (process != 0 && shape != NULL && shape->action == ACTION_REPLACE &&
        shape->target.folder != shape->target.text)
        note_argument(call, process, shape->target, USE_READS);
    /* A path that has been logged may lead elsewhere from now on. */
    if (shape != NULL && (shape->action == ACTION_REPLACE || shape->action == ACTION_RENAME))
        input_writer_forget_paths();
}
