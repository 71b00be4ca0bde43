#include "report/custom_names.h"

#include "base/files.h"
#include "report/report_set.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char *const fixed_names[] = {REPORT_SUMMARY, REPORT_TIMINGS, REPORT_EVENTS};

static bool is_taken(const CustomNames *custom_names, ReportLocation location, const char *path)
{
    for (size_t i = 0; i < OUTPUT_KINDS + G_N_ELEMENTS(fixed_names); i++) {
        g_autofree char *own = report_location_path(
            location, i < OUTPUT_KINDS ? report_names[i] : fixed_names[i - OUTPUT_KINDS]);
        if (strcmp(own, path) == 0 ||
            (i < OUTPUT_KINDS && g_strcmp0(custom_names->given[i], path) == 0))
            return true;
    }
    return false;
}

static bool take(CustomNames *custom_names, ReportLocation location, OutputKind kind,
                 const char *name, GError **error)
{
    g_autofree char *full = g_canonicalize_filename(name, location.folder);
    g_autofree char *parent = g_path_get_dirname(full), *base = g_path_get_basename(full);
    g_autofree char *folder = path_resolve(parent);
    g_autofree char *path = report_location_path((ReportLocation){folder, location.suffix}, base);
    if (strcmp(path, custom_names->usual[kind]) == 0) {
        if (kind > OUTPUT_HTML)
            unlink(path);
        return true;
    }
    if (is_taken(custom_names, location, path))
        return fail(error, EXIT_USAGE, "%s is the name of another report; choose another for %s",
                    name, report_names[kind]);
    if (!folder_make(folder, error))
        return false;
    if ((unlink(path) != 0 && errno != ENOENT) || access(folder, W_OK) != 0)
        return fail_errno(error, EXIT_SETUP, "cannot write %s", path);
    custom_names->given[kind] = g_steal_pointer(&path);
    return true;
}

bool custom_names_take(CustomNames *custom_names, ReportLocation location, const Outputs *outputs,
                       GError **error)
{
    custom_names_clear(custom_names);
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++) {
        custom_names->usual[kind] = report_location_path(location, report_names[kind]);
        if (outputs != NULL && outputs->names[kind] != NULL &&
            !take(custom_names, location, kind, outputs->names[kind], error))
            return false;
    }
    return true;
}

void custom_names_clear(CustomNames *custom_names)
{
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++) {
        g_clear_pointer(&custom_names->usual[kind], g_free);
        g_clear_pointer(&custom_names->given[kind], g_free);
    }
}

static bool move(const char *from, const char *to, GError **error)
{
    if (access(from, F_OK) != 0)
        return true;
    g_autofree char *folder = g_path_get_dirname(to);
    if (!folder_make(folder, error))
        return false;
    if (rename(from, to) == 0)
        return true;
    autofd int fd = errno == EXDEV ? open(from, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return fail_errno(error, EXIT_SETUP, "cannot write %s", to);
    return file_copy_from_fd(fd, to, error) &&
           (unlink(from) == 0 || fail_errno(error, EXIT_SETUP, "cannot move %s", from));
}

bool custom_names_apply(const CustomNames *custom_names, GError **error)
{
    bool has_moved = true;
    for (OutputKind kind = 0; has_moved && kind < OUTPUT_KINDS; kind++)
        has_moved = custom_names->given[kind] == NULL ||
                    move(custom_names->usual[kind], custom_names->given[kind], error);
    for (OutputKind kind = 0; !has_moved && kind < OUTPUT_KINDS; kind++)
        if (custom_names->given[kind] != NULL)
            unlink(custom_names->given[kind]);
    return has_moved;
}
