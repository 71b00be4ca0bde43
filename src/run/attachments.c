#include "run/attachments.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>

static bool keep_attachment(Station *station, const char *location, AttachmentFolder *shelf,
                            GError **error)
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
    return attachment_folder_copy(shelf, fd, path != NULL ? path : location, error);
}

void attachments_keep(Station *station, const char *test_name, const char *const *locations,
                      AttachmentFolder *shelf)
{
    for (; locations != NULL && *locations != NULL; locations++) {
        g_autoptr(GError) error = NULL;
        if (!keep_attachment(station, *locations, shelf, &error))
            run_notice(station->run, NOTICE_WARNING, "attachment-lost",
                       "%s attached %s, which was not kept: %s", test_name, *locations,
                       error->message);
    }
}
