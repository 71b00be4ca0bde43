#include "report/aliases.h"

#include "base/files.h"
#include "report/reports.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char *const own_names[] = {[OUTPUT_TRX] = REPORT_TRX,
                                        [OUTPUT_JUNIT] = REPORT_JUNIT,
                                        [OUTPUT_HTML] = REPORT_HTML,
                                        [OUTPUT_COVERAGE] = REPORT_COVERAGE,
                                        REPORT_SUMMARY,
                                        REPORT_TIMINGS,
                                        REPORT_EVENTS};

static bool is_taken(const Aliases *aliases, Place place, const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(own_names); i++) {
        g_autofree char *own = place_path(place, own_names[i]);
        if (strcmp(own, path) == 0 || (i < OUTPUT_KINDS && g_strcmp0(aliases->given[i], path) == 0))
            return true;
    }
    return false;
}

static bool take(Aliases *aliases, Place place, OutputKind kind, const char *name, GError **error)
{
    g_autofree char *full = g_canonicalize_filename(name, place.folder);
    g_autofree char *parent = g_path_get_dirname(full), *base = g_path_get_basename(full);
    g_autofree char *folder = path_resolve(parent);
    g_autofree char *path = place_path((Place){folder, place.suffix}, base);
    if (strcmp(path, aliases->usual[kind]) == 0)
        return true;
    if (is_taken(aliases, place, path))
        return fail(error, EXIT_USAGE, "%s is the name of another report; choose another for %s",
                    name, own_names[kind]);
    if (!folder_make(folder, error))
        return false;
    if ((unlink(path) != 0 && errno != ENOENT) || access(folder, W_OK) != 0)
        return fail_errno(error, EXIT_SETUP, "cannot write %s", path);
    aliases->given[kind] = g_steal_pointer(&path);
    return true;
}

bool aliases_take(Aliases *aliases, Place place, const Outputs *outputs, GError **error)
{
    aliases_clear(aliases);
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++) {
        aliases->usual[kind] = place_path(place, own_names[kind]);
        if (outputs != NULL && outputs->names[kind] != NULL &&
            !take(aliases, place, kind, outputs->names[kind], error))
            return false;
    }
    return true;
}

void aliases_clear(Aliases *aliases)
{
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++) {
        g_clear_pointer(&aliases->usual[kind], g_free);
        g_clear_pointer(&aliases->given[kind], g_free);
    }
}

static bool move(const char *from, const char *to, GError **error)
{
    if (access(from, F_OK) != 0 || rename(from, to) == 0)
        return true;
    autofd int fd = errno == EXDEV ? open(from, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return fail_errno(error, EXIT_SETUP, "cannot write %s", to);
    return file_copy_from_fd(fd, to, error) &&
           (unlink(from) == 0 || fail_errno(error, EXIT_SETUP, "cannot move %s", from));
}

bool aliases_apply(const Aliases *aliases, GError **error)
{
    bool has_moved = true;
    for (OutputKind kind = 0; has_moved && kind < OUTPUT_KINDS; kind++)
        has_moved =
            aliases->given[kind] == NULL || move(aliases->usual[kind], aliases->given[kind], error);
    for (OutputKind kind = 0; !has_moved && kind < OUTPUT_KINDS; kind++)
        if (aliases->given[kind] != NULL)
            unlink(aliases->given[kind]);
    return has_moved;
}
