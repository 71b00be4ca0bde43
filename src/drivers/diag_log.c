#include "drivers/diag_log.h"

#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

bool diag_log_begin(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (!folder_make(folder, error))
        return false;
    autofd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return fd >= 0 || fail_errno(error, EXIT_SETUP, "cannot write %s, the file of --diag", path);
}

void diag_log_add(const char *path, const char *title, const char *trace_path)
{
    g_autoptr(GMappedFile) trace = g_mapped_file_new(trace_path, false, NULL);
    autofd int fd =
        trace != NULL ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666) : -1;
    g_autofree char *heading = g_strdup_printf("==== %s\n", title);
    if (fd >= 0 && fd_write_all(fd, heading, strlen(heading)) &&
        fd_write_all(fd, g_mapped_file_get_contents(trace), g_mapped_file_get_length(trace)))
        unlink(trace_path);
}
