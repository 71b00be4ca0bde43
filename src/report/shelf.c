#include "report/shelf.h"

#include "base/error.h"
#include "base/files.h"

#include <sys/stat.h>
#include <unistd.h>

void shelf_clear(Shelf *shelf)
{
    g_free(shelf->folder);
    g_clear_pointer(&shelf->paths, g_ptr_array_unref);
}

char *shelf_place(Shelf *shelf, const char *name, GError **error)
{
    if (shelf->folder == NULL) {
        g_autofree char *root = results_subfolder(shelf->results, "attachments", error);
        g_autofree char *unique = g_uuid_string_random();
        if (root == NULL)
            return NULL;
        shelf->folder = g_build_filename(root, "In", unique, NULL);
    }
    g_autofree char *path = g_build_filename(shelf->folder, name, NULL);
    for (int copy = 2; access(path, F_OK) == 0; copy++) {
        g_free(path);
        path = g_strdup_printf("%s/%d-%s", shelf->folder, copy, name);
    }
    return folder_make(shelf->folder, error) ? g_steal_pointer(&path) : NULL;
}

void shelf_add(Shelf *shelf, const char *path)
{
    if (shelf->paths == NULL) {
        shelf->paths = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(shelf->paths, NULL);
    }
    g_ptr_array_insert(shelf->paths, (int)shelf->paths->len - 1,
                       g_strdup(path_inside(path, results_folder(shelf->results))));
}

bool shelf_copy(Shelf *shelf, int fd, const char *source, GError **error)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno(error, EXIT_SETUP, "cannot open it");
    if (!S_ISREG(status.st_mode))
        return fail(error, EXIT_SETUP, "it is not a file");
    g_autofree char *name = g_path_get_basename(source);
    g_autofree char *path = shelf_place(shelf, name, error);
    if (path == NULL || !file_copy_from_fd(fd, path, error))
        return false;
    shelf_add(shelf, path);
    return true;
}

const char *const *shelf_list(const Shelf *shelf)
{
    return shelf->paths != NULL ? (const char *const *)shelf->paths->pdata : NULL;
}
