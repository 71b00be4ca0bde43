#include "run/slot/attachments.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>

static bool keep_attachment(const Slot *slot, const char *location, AttachmentFolder *folder,
                            GError **error)
{
    g_autofree char *path = g_str_has_prefix(location, "file://")
                                ? g_uri_unescape_string(location + strlen("file://"), NULL)
                                : NULL;
    autofd int fd =
        lane_open_path(slot->lane, path != NULL ? path : location, O_RDONLY | O_NONBLOCK);
    /* Some hosts put the path into the URI as it is. */
    if (fd < 0 && g_str_has_prefix(location, "file://")) {
        g_free(path);
        path = g_strdup(location + strlen("file://"));
        fd = lane_open_path(slot->lane, path, O_RDONLY | O_NONBLOCK);
    }
    return attachment_folder_copy(folder, fd, path != NULL ? path : location, error);
}

static void keep_if_long(const Slot *slot, AttachmentFolder *folder, const char *name,
                         const char *text)
{
    if (text == NULL || strlen(text) <= OUTPUT_LIMIT)
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *path = attachment_folder_new_path(folder, name, &error);
    if (path != NULL &&
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, &error))
        attachment_folder_add(folder, path);
    else
        recorder_warn(slot->recorder, "attachment-lost", "%s", error->message);
}

void attachments_keep(const Slot *slot, const char *test_name, const HostResult *result,
                      AttachmentFolder *folder)
{
    const PlannedSuite *planned = slot->work.planned;
    if (result->outcome == OUTCOME_FAILED && planned != NULL &&
        planned->suite->protocol != PROTOCOL_COMMAND) {
        keep_if_long(slot, folder, "message.txt", result->message);
        keep_if_long(slot, folder, "stack.txt", result->stack);
        keep_if_long(slot, folder, "output.txt", result->output);
        keep_if_long(slot, folder, "error-output.txt", result->error_output);
    }
    for (const char *const *at = result->attachments; at != NULL && *at != NULL; at++) {
        g_autoptr(GError) error = NULL;
        if (!keep_attachment(slot, *at, folder, &error))
            recorder_warn(slot->recorder, "attachment-lost",
                          "%s attached %s, which was not kept: %s", test_name, *at, error->message);
    }
}
