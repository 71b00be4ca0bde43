#include "base/scratch.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "lanes-"
#define TEMPLATE PREFIX "XXXXXX"
#define LOCK_NAME "in-use-by-lanes"

static char *own;

static int open_lock(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, LOCK_NAME, NULL);
    return open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

/* The file gets its name only once it is locked, so a new folder never looks abandoned. */
static void lock_for_life(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, LOCK_NAME, NULL);
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    int fd = open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && flock(fd, LOCK_SH) == 0)
        rename(draft, path);
}

static void remove_own(void)
{
    tree_remove(own);
}

const char *scratch_folder(GError **error)
{
    if (own != NULL)
        return own;
    g_autofree char *made = g_dir_make_tmp(TEMPLATE, NULL);
    if (made == NULL)
        return fail_errno_null(error, EXIT_SETUP,
                               "cannot make a folder in %s (TMPDIR chooses another place)",
                               g_get_tmp_dir());
    own = path_resolve(made);
    lock_for_life(own);
    chmod(own, 0711);
    atexit(remove_own);
    return own;
}

char *scratch_make(const char *prefix, GError **error)
{
    static unsigned made;
    if (scratch_folder(error) == NULL)
        return NULL;
    g_autofree char *path = g_strdup_printf("%s/%s%u", own, prefix, ++made);
    if (mkdir(path, 0700) < 0)
        return fail_errno_null(error, EXIT_SETUP,
                               "cannot make the folder %s (TMPDIR chooses another place)", path);
    return g_steal_pointer(&path);
}

int scratch_hold(const char *folder)
{
    int fd = open_lock(folder);
    flock(fd, LOCK_SH | LOCK_NB);
    return fd;
}

void scratch_remove_if_abandoned(const char *folder)
{
    struct stat status;
    if (lstat(folder, &status) < 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return;
    autofd int fd = open_lock(folder);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        tree_remove(folder);
}

void scratch_remove_all_abandoned(void)
{
    g_autoptr(GDir) listing = g_dir_open(g_get_tmp_dir(), 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        if (!g_str_has_prefix(name, PREFIX))
            continue;
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), name, NULL);
        scratch_remove_if_abandoned(path);
    }
}
