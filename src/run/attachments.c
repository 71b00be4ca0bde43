#include "run/attachments.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

char *attachment_place(Run *run, const char *name, char **out_path, GError **error)
{
    g_autofree char *marked = results_subfolder(run->results, "attachments", error);
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *folder =
        g_build_filename(results_folder(run->results), "attachments", "In", unique, NULL);
    if (marked == NULL || !folder_make(folder, error))
        return NULL;
    *out_path = g_build_filename(folder, name, NULL);
    return g_build_filename("attachments", "In", unique, name, NULL);
}

static char *keep_attachment(Station *station, const char *location, GError **error)
{
    g_autofree char *path = g_str_has_prefix(location, "file://")
                                ? g_uri_unescape_string(location + strlen("file://"), NULL)
                                : NULL;
    autofd int fd =
        lane_open_path(station->lane, path != NULL ? path : location, O_RDONLY | O_NONBLOCK);
    /* Some hosts put the path into the URI as it is. */
    if (fd < 0 && g_str_has_prefix(location, "file://")) {
        g_free(path);
        path = g_strdup(location + strlen("file://"));
        fd = lane_open_path(station->lane, path, O_RDONLY | O_NONBLOCK);
    }
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0) {
        fail_errno(error, EXIT_SETUP, "cannot open it");
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        fail(error, EXIT_SETUP, "it is not a file");
        return NULL;
    }
    g_autofree char *name = g_path_get_basename(path != NULL ? path : location);
    g_autofree char *target = NULL;
    g_autofree char *relative = attachment_place(station->run, name, &target, error);
    return relative != NULL && file_copy_from_fd(fd, target, error) ? g_steal_pointer(&relative)
                                                                    : NULL;
}

void attachments_keep(Station *station, const char *test_name, const char *const *locations,
                      GStrvBuilder *kept)
{
    for (; locations != NULL && *locations != NULL; locations++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *path = keep_attachment(station, *locations, &error);
        if (path != NULL)
            g_strv_builder_add(kept, path);
        else
            run_notice(station->run, NOTICE_WARNING, "attachment-lost",
                       "%s attached %s, which was not kept: %s", test_name, *locations,
                       error->message);
    }
}
