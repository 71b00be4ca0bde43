#include "lane/calls/input_calls.h"

#include "base/files.h"
#include "base/text.h"
#include "lane/calls/input_writer.h"
#include "lane/calls/shapes.h"
#include "lane/net/connect_trap.h"
#include "lane/proc_file.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The last on its line is that of the innermost namespace. */
static int own_pid_of(pid_t thread)
{
    g_autofree char *status = proc_file_read("/proc/%d/status", thread);
    char *line = status != NULL ? strstr(status, "\nNStgid:") : NULL;
    if (line == NULL)
        return 0;
    line[strcspn(line + 1, "\n") + 1] = '\0';
    return (int)g_ascii_strtoll(strrchr(line, '\t'), NULL, 10);
}

static void note_path(const TrappedCall *call, int process, char *given, unsigned uses)
{
    if (g_str_has_prefix(given, "/proc/") || g_str_has_prefix(given, "/sys/"))
        return;
    LanePath path;
    if (input_writer_has_path(process, uses, given) || !lane_path_find(given, false, &path))
        return;
    bool is_link = path.exists && S_ISLNK(path.status.st_mode);
    if (is_link && (uses & USE_REMOVES) == 0 && !lane_path_find(given, true, &path))
        return;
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
                                   ? own_pid_of(call->thread)
                                   : 0,
                        .size = path.status.st_size,
                        .modified_usec = timespec_usec(path.status.st_mtim)},
        given, path.text);
}

static void note_argument(const TrappedCall *call, int process, PathArguments where, unsigned uses)
{
    char first = '\0';
    /* An empty path stands for a descriptor. */
    g_autofree char *given =
        where.folder >= 0 && trap_read(call, where.text, &first, 1) == 1 && first == '\0'
            ? NULL
            : lane_path_absolute(call, where);
    if (given != NULL)
        note_path(call, process, given, uses);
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
    if (path != NULL && path[0] == '/' && !g_str_has_suffix(path, " (deleted)"))
        note_path(call, process, path, USE_WRITES | USE_REPLACES);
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
    note_path(call, process, given, 0);
    LanePath path;
    if (!has_network && lane_path_find(given, true, &path) && path.exists && !path.is_private &&
        !connect_trap_sees_name(call, name))
        input_writer_add_server(process, CLAIM_SERVER, path.text);
}

void input_calls_note(const TrappedCall *call, bool has_network)
{
    const Shape *shape = input_writer_is_open() ? call_shape(call->number) : NULL;
    bool connects = input_writer_is_open() && call->number == SYS_connect;
    int process = shape != NULL || connects ? trap_mark_of(call->thread) : 0;
    if (process == 0)
        return;
    if (connects) {
        note_connection(call, process, has_network);
        return;
    }
    static const unsigned uses[] = {[ACTION_REPLACE] = USE_CREATES,
                                    [ACTION_DELETE] = USE_REMOVES,
                                    [ACTION_MAKE_FOLDER] = USE_CREATES,
                                    [ACTION_RENAME] = USE_READS | USE_REMOVES | USE_MOVES,
                                    [ACTION_EXECUTE] = USE_READS};
    if (shape->action == ACTION_TRUNCATE_OPEN)
        note_truncation(call, process);
    else
        note_argument(call, process, shape->path,
                      shape->action <= ACTION_OPEN_HOW ? uses_of_open(call_open_flags(call, shape))
                                                       : uses[shape->action]);
    if (shape->target.folder != shape->target.text)
        note_argument(call, process, shape->target,
                      shape->action == ACTION_RENAME ? USE_CREATES | USE_REPLACES : USE_READS);
}
