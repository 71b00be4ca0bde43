#include "drivers/coverage/output_copy.h"

#include "base/files.h"
#include "drivers/moved_paths.h"
#include "project/paths.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

void output_copy_choose(Catalog *catalog, const char *run_id)
{
    const Suite *suite = catalog->suite;
    g_autofree char *folder =
        g_strdup_printf("%s.lanes-%s-%08x", suite->folder, run_id, g_str_hash(suite->label));
    catalog->placed = suite_paths_moved(suite, folder);
}

bool folder_has_linked_assembly(const char *folder)
{
    g_auto(GStrv) names = folder_names(folder);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (path_has_suffix(*name, ".dll") && g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            return true;
    }
    return false;
}

/* A link to a file becomes that file. Any other stays a link. */
static bool copy_tree(const char *from, const char *to, GError **error)
{
    struct stat status;
    if (stat(from, &status) != 0)
        return true;
    if (S_ISREG(status.st_mode)) {
        autofd int fd = open(from, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return fail_errno(error, EXIT_SETUP, "cannot read %s", from);
        return file_copy_from_fd(fd, to, error) &&
               (chmod(to, status.st_mode | S_IWUSR) == 0 ||
                fail_errno(error, EXIT_SETUP, "cannot write %s", to));
    }
    if (!S_ISDIR(status.st_mode) || g_file_test(from, G_FILE_TEST_IS_SYMLINK))
        return symlink(from, to) == 0 || fail_errno(error, EXIT_SETUP, "cannot write %s", to);
    bool is_copied = folder_make(to, error);
    g_auto(GStrv) names = folder_names(from);
    for (char **name = names; is_copied && *name != NULL; name++) {
        g_autofree char *source = g_build_filename(from, *name, NULL);
        g_autofree char *target = g_build_filename(to, *name, NULL);
        is_copied = copy_tree(source, target, error);
    }
    return is_copied;
}

bool output_copy_make(const Catalog *catalog, Lane *lane, GError **error)
{
    lane_remove_at_end(lane, catalog->placed->folder);
    return copy_tree(catalog->suite->folder, catalog->placed->folder, error) ||
           fail_prefix(error, "coverage needs a copy of the output folder beside it: ");
}

void output_copy_remove(const Catalog *catalog, Lane *lane)
{
    lane_remove_now(lane, catalog->placed->folder);
}
