#include "report/deleted_files.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_is_at(int fd, const char *path)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && lstat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

bool file_put_back(int *fd, const char *path)
{
    if (*fd < 0 || file_is_at(*fd, path))
        return true;
    g_autofree char *folder = g_path_get_dirname(path);
    if (!folder_make(folder, NULL))
        return false;
    unlink(path);
    autofd int copy = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    ssize_t copied = copy < 0 ? -1 : 1;
    for (off_t offset = 0; copied > 0;)
        copied = TEMP_FAILURE_RETRY(sendfile(copy, *fd, &offset, 1 << 30));
    if (copied < 0) {
        unlink(path);
        return false;
    }
    fd_close(fd);
    *fd = g_steal_fd(&copy);
    return true;
}

bool file_stays_missing(int fd, const char *path, int64_t *missing_since)
{
    int64_t now = g_get_monotonic_time();
    *missing_since = file_is_at(fd, path) ? 0 : *missing_since != 0 ? *missing_since : now;
    return *missing_since != 0 && now - *missing_since >= G_USEC_PER_SEC;
}
