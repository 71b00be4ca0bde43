#include "report/attachments.h"

#include "base/error.h"
#include "base/files.h"

#include <sys/stat.h>
#include <unistd.h>

void attachment_folder_clear(AttachmentFolder *attachments)
{
    g_free(attachments->folder);
    g_clear_pointer(&attachments->paths, g_ptr_array_unref);
}

char *attachment_folder_new_path(AttachmentFolder *attachments, const char *name, GError **error)
{
    if (attachments->folder == NULL) {
        g_autofree char *root = report_folder_subfolder(attachments->results, "attachments", error);
        g_autofree char *unique = g_uuid_string_random();
        if (root == NULL)
            return NULL;
        attachments->folder = g_build_filename(root, "In", unique, NULL);
    }
    g_autofree char *path = g_build_filename(attachments->folder, name, NULL);
    for (int copy = 2; access(path, F_OK) == 0; copy++) {
        g_free(path);
        path = g_strdup_printf("%s/%d-%s", attachments->folder, copy, name);
    }
    return folder_make(attachments->folder, error) ? g_steal_pointer(&path) : NULL;
}

void attachment_folder_add(AttachmentFolder *attachments, const char *path)
{
    report_folder_keep_file(attachments->results, path);
    if (attachments->paths == NULL) {
        attachments->paths = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(attachments->paths, NULL);
    }
    g_ptr_array_insert(attachments->paths, (int)attachments->paths->len - 1,
                       g_strdup(path_inside(path, report_folder_path(attachments->results))));
}

bool attachment_folder_copy(AttachmentFolder *attachments, int fd, const char *source,
                            GError **error)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno(error, EXIT_SETUP, "cannot open it");
    if (!S_ISREG(status.st_mode))
        return fail(error, EXIT_SETUP, "it is not a file");
    g_autofree char *name = g_path_get_basename(source);
    g_autofree char *path = attachment_folder_new_path(attachments, name, error);
    if (path == NULL || !file_copy_from_fd(fd, path, error))
        return false;
    attachment_folder_add(attachments, path);
    return true;
}

const char *const *attachment_folder_list(const AttachmentFolder *attachments)
{
    return attachments->paths != NULL ? (const char *const *)attachments->paths->pdata : NULL;
}
