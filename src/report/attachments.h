/* The files of one result, in a folder of their own among the results' attachments. */
#pragma once
#include "report/folder.h"

typedef struct {
    ReportFolder *results;
    char *folder;     /* NULL until a file needs it */
    GPtrArray *paths; /* the same; ends in NULL */
} AttachmentFolder;

void attachment_folder_clear(AttachmentFolder *attachments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AttachmentFolder, attachment_folder_clear)

/* A free path for a file of that name, whose folder exists. attachment_folder_add lists it once
 * written. */
char *attachment_folder_new_path(AttachmentFolder *attachments, const char *name, GError **error);
void attachment_folder_add(AttachmentFolder *attachments, const char *path);

/* Both, for the file that is open as `fd` and was at `source`. For an `fd` of -1, tells errno. */
bool attachment_folder_copy(AttachmentFolder *attachments, int fd, const char *source,
                            GError **error);

/* As TestFinished.attachments wants them. */
const char *const *attachment_folder_list(const AttachmentFolder *attachments);
