#include "lane/proc_file.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>

char *proc_file_read(const char *path)
{
    char *contents = NULL;
    g_file_get_contents(path, &contents, NULL, NULL);
    return contents;
}

bool proc_file_write(const char *path, const char *text)
{
    autofd int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && fd_write_all(fd, text, strlen(text));
}
