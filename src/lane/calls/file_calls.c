#include "lane/calls/file_calls.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/calls/bulk.h"
#include "lane/calls/rename.h"
#include "lane/calls/shapes.h"
#include "lane/calls/written_names.h"
#include "lane/ports/port_list.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Root has every user in its lanes, so a setuid program works there. */
static bool loses_privilege(void)
{
    return geteuid() != 0;
}

static bool may_claim(const Shape *shape)
{
    return !shape->is_input_only && (shape->action != ACTION_EXECUTE || loses_privilege());
}

void file_calls_list(GArray *numbers, bool logs_inputs)
{
    for (const Shape *shape = call_shapes; shape->number >= 0; shape++)
        if (logs_inputs || may_claim(shape))
            g_array_append_val(numbers, shape->number);
}

/* .NET keeps a file for each named mutex, in one folder for those of the whole machine. */
static const char *mutex_name(const char *path)
{
    const char *folder = strstr(path, "/.dotnet");
    const char *name = folder != NULL ? strstr(folder, "/shm/global/") : NULL;
    return name != NULL ? name + strlen("/shm/global/") : NULL;
}

static bool claim_path(Call *call, const LanePath *path, ClaimKind kind)
{
    const char *mutex = mutex_name(path->text);
    if (mutex != NULL)
        return call_claim(call, CLAIM_MUTEX, mutex);
    return path->is_private ? call_claim(call, CLAIM_PRIVATE, path->text)
                            : bulk_claim(call, kind, path->text);
}

static ClaimKind kind_of(const LanePath *path)
{
    return path->exists && S_ISDIR(path->status.st_mode) ? CLAIM_FOLDER : CLAIM_FILE;
}

static bool claim_write(Call *call, const Shape *shape, bool appends)
{
    LanePath path;
    bool follows = shape->action <= ACTION_WRITE;
    call->deletes = shape->action == ACTION_DELETE;
    if (call_process(call) == 0 || !lane_path_resolve(&call->trapped, shape->path, follows, &path))
        return true;
    if (!path.has_folder)
        return path.is_private || call_claim(call, CLAIM_MISSING, path.text);
    if (shape->action == ACTION_MAKE_FOLDER)
        return path.exists || path.is_private || claim_path(call, &path, CLAIM_NEW_FOLDER);
    /* A device or a pipe keeps nothing for the next test. */
    if (follows && path.exists && !S_ISREG(path.status.st_mode))
        return true;
    if (appends)
        return path.is_private || claim_path(call, &path, CLAIM_APPEND);
    return claim_path(call, &path, kind_of(&path));
}

static int outcome_of(bool is_allowed)
{
    return is_allowed ? CALL_PROCEED : CALL_HELD;
}

/* Of these a lane with namespaces shows only its own. */
static bool is_listing(const char *path)
{
    return lane_paths_have_mounts() &&
           g_strv_contains(WORDS("/proc", "/proc/", "/proc/net/tcp", "/proc/net/tcp6",
                                 "/proc/net/udp", "/proc/net/udp6"),
                           path);
}

static int handle_read(Call *call, const Shape *shape, uint64_t flags)
{
    char text[PATH_MAX];
    if (!lane_path_read(&call->trapped, shape->path.text, text) || text[0] == '\0')
        return CALL_PROCEED;
    if (shape->action != ACTION_LOOK && is_listing(text))
        return outcome_of(call_process(call) == 0 || call_claim(call, CLAIM_LISTING, text));
    if (shape->action != ACTION_LOOK && port_list_is_at(text))
        return port_list_handle_open(call, text, (flags & O_CLOEXEC) != 0);
    LanePath path;
    return outcome_of(!written_names_may_have(text) || call_process(call) == 0 ||
                      !lane_path_resolve(&call->trapped, shape->path, true, &path) ||
                      path.is_private || bulk_claim(call, CLAIM_READ, path.text));
}

static int handle_open(Call *call, const Shape *shape)
{
    uint64_t flags = call_open_flags(&call->trapped, shape);
    if ((flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY)
        return handle_read(call, shape, flags);
    return outcome_of(
        claim_write(call, shape, (flags & (O_APPEND | O_TRUNC | O_EXCL)) == O_APPEND));
}

static bool claim_execute(Call *call, const Shape *shape)
{
    LanePath path;
    if (call_process(call) == 0 || !lane_path_resolve(&call->trapped, shape->path, true, &path) ||
        !path.exists)
        return true;
    const struct stat *status = &path.status;
    bool changes_user = (status->st_mode & S_ISUID) != 0 && status->st_uid != geteuid();
    bool changes_group = (status->st_mode & S_ISGID) != 0 && status->st_gid != getegid();
    return !S_ISREG(status->st_mode) || !(changes_user || changes_group) ||
           call_claim(call, CLAIM_SETUID, path.text);
}

static int handle_rename(Call *call, const Shape *shape)
{
    LanePath from, to;
    if (call_process(call) == 0 || !lane_path_resolve(&call->trapped, shape->path, false, &from) ||
        !from.exists || !lane_path_resolve(&call->trapped, shape->target, false, &to) ||
        !to.has_folder)
        return CALL_PROCEED;
    if (!claim_path(call, &from, kind_of(&from)) || !claim_path(call, &to, kind_of(&from)))
        return CALL_HELD;
    return rename_across_mounts(&from, &to,
                                shape->flags != 0 ? call->trapped.arguments[shape->flags] : 0);
}

int file_calls_handle(Call *call)
{
    const Shape *shape = call_shape(call->trapped.number);
    if (shape == NULL || !may_claim(shape))
        return CALL_PROCEED;
    if (shape->action == ACTION_RENAME)
        return handle_rename(call, shape);
    return shape->action <= ACTION_OPEN_HOW  ? handle_open(call, shape)
           : shape->action == ACTION_LOOK    ? handle_read(call, shape, 0)
           : shape->action == ACTION_EXECUTE ? outcome_of(claim_execute(call, shape))
                                             : outcome_of(claim_write(call, shape, false));
}
