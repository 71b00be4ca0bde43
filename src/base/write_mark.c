#include "base/write_mark.h"

#include "base/files.h"
#include "base/text.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#define WRITTEN "user.lanes.written"
#define DELETING "user.lanes.deleting"

static void set_time(const char *path, const char *name, int64_t usec)
{
    const char *text = DECIMAL(usec);
    lsetxattr(path, name, text, strlen(text), 0);
}

/* -1 for none. */
static int64_t time_of(const char *path, const char *name)
{
    char text[sizeof "-9223372036854775808"] = "";
    return lgetxattr(path, name, text, sizeof text - 1) > 0 ? g_ascii_strtoll(text, NULL, 10) : -1;
}

void write_mark_set(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0)
        set_time(path, WRITTEN, timespec_usec(status.st_mtim));
}

bool write_mark_holds(const char *path)
{
    int64_t marked = time_of(path, WRITTEN);
    struct stat status;
    return marked >= 0 && lstat(path, &status) == 0 && marked == timespec_usec(status.st_mtim);
}

void write_mark_set_deleting(const char *folder)
{
    set_time(folder, DELETING, g_get_real_time());
}

bool write_mark_was_deleting(const char *folder, int64_t since)
{
    return time_of(folder, DELETING) >= since;
}
