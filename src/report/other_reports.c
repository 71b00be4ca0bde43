#include "report/other_reports.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *list_path(ReportLocation location)
{
    return g_strconcat(location.folder, "/.lanes-reports", location.suffix, NULL);
}

/* A line names one version of one file, so that no list from elsewhere can remove anything. */
static char *line_for(const char *path)
{
    struct stat status;
    g_autofree char *escaped = g_strescape(path, NULL);
    return lstat(path, &status) != 0
               ? NULL
               : g_strdup_printf("%ju-%jd.%ld %s", (uintmax_t)status.st_ino,
                                 (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec, escaped);
}

void other_reports_add(ReportLocation location, const char *path)
{
    g_autofree char *list = list_path(location), *line = line_for(path);
    autofd int fd = open(list, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd >= 0 && line != NULL && fd_write_all(fd, line, strlen(line)))
        fd_write_all(fd, "\n", 1);
}

char *other_reports_take(ReportLocation location)
{
    g_autofree char *path = list_path(location);
    char *list = NULL;
    if (g_file_get_contents(path, &list, NULL, NULL))
        unlink(path);
    return list;
}

void other_reports_remove(const char *list)
{
    g_auto(GStrv) lines = g_strsplit(list, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        const char *blank = strchr(*line, ' ');
        g_autofree char *path = blank != NULL ? g_strcompress(blank + 1) : NULL;
        g_autofree char *now = path != NULL ? line_for(path) : NULL;
        if (now != NULL && g_str_equal(now, *line))
            unlink(path);
    }
}
